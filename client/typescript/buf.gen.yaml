version: v2
clean: true
inputs:
  - directory: ../../proto
  - directory: proto
plugins:
  - local: protoc-gen-ts_proto
    out: src/gen
    opt:
      - outputServices=grpc-js
      - importSuffix=.js
      - esModuleInterop=true
      - outputJsonMethods=true
      - useExactTypes=false
      - unrecognizedEnum=false
