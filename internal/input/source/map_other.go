//go:build !unix

package source

import "errors"

// Map is for Unix.
func (File) Map() ([]byte, error) { return nil, errors.ErrUnsupported }

// Unmap undoes Map.
func Unmap([]byte) error { return errors.ErrUnsupported }
