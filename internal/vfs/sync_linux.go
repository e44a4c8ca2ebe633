package vfs

import (
	"errors"
	"os"
	"syscall"
)

// syncData flushes content and length, but not the times that fsync would add.
func syncData(file *os.File) error {
	for {
		err := syscall.Fdatasync(int(file.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
}
