//go:build unix

package source

import (
	"os"

	"golang.org/x/sys/unix"
)

// Map makes the first Size bytes of a regular file readable until Unmap. They follow changes to the file.
func (s File) Map() ([]byte, error) {
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return unix.Mmap(int(file.Fd()), 0, int(s.Size), unix.PROT_READ, unix.MAP_SHARED)
}

// Unmap undoes Map.
func Unmap(data []byte) error { return unix.Munmap(data) }
