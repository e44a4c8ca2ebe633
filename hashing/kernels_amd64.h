// FETCH_TO_WRITE is PREFETCHW at(DI), which the assembler lacks. The core that learns has
// read these lines last, and must give them up.
#define FETCH_TO_WRITE(at) BYTE $0x0F; BYTE $0x0D; BYTE $0x8F; LONG $at
