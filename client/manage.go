package client

import (
	"context"
	"errors"
	"io"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// Models returns the calls that create, describe, tag and delete models.
func (c *Client) Models() sluicev1.ModelServiceClient {
	return sluicev1.NewModelServiceClient(c.Conn())
}

// Text returns the calls that vectorize and compare documents.
func (c *Client) Text() sluicev1.TextServiceClient { return sluicev1.NewTextServiceClient(c.Conn()) }

// Export writes MODEL or MODEL@NAME to w, as a file that Import and package
// model can read.
func (c *Client) Export(ctx context.Context, model string, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Models().ExportModel(ctx, &sluicev1.ExportModelRequest{Model: model})
	if err != nil {
		return wire.FromStatus(err)
	}
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return wire.FromStatus(err)
		}
		if _, err := w.Write(response.Chunk); err != nil {
			return err
		}
	}
}

// Import creates a model from an exported file, or replaces its learned state.
func (c *Client) Import(ctx context.Context, model string, r io.Reader) (*sluicev1.ImportModelResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Models().ImportModel(ctx)
	if err != nil {
		return nil, err
	}
	chunk := make([]byte, wire.ChunkBytes)
	for more := true; more; {
		n, err := r.Read(chunk)
		if more = !errors.Is(err, io.EOF); more && err != nil {
			return nil, err
		}
		if stream.Send(&sluicev1.ImportModelRequest{Model: model, Chunk: chunk[:n]}) != nil {
			break // CloseAndRecv tells why
		}
	}
	response, err := stream.CloseAndRecv()
	return response, wire.FromStatus(err)
}
