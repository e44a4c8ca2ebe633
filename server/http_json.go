package server

import (
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/vanguard"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/sluice/sluice/internal/wire"
)

// requestShapes shows, by request message, a body to copy.
var requestShapes = map[string]string{
	"LearnBatchRequest":    `{"examples":[{"document":{"text":"..."},"labels":["..."]}]}`,
	"ScoreBatchRequest":    `{"documents":[{"text":"..."}],"top":3,"explain":true}`,
	"CreateModelRequest":   `{"model":"...","settings":{"stem":"english","ngrams":{"min":1,"max":2}}}`,
	"UpdateModelRequest":   `{"threshold":0.9,"rename_labels":{"old":"new"},"remove_labels":["..."]}`,
	"TagModelRequest":      `{"name":"..."}`,
	"RollbackModelRequest": `{"name":"..."}`,
	"VectorizeRequest":     `{"documents":[{"text":"..."}],"terms":true}`,
	"SimilarityRequest":    `{"first":{"text":"..."},"second":{"text":"..."}}`,
}

// strictJSON is protobuf's JSON with the protos' own field names. It prints zero
// values, and refuses unknown fields so that a misspelt one is never ignored.
type strictJSON struct{}

func (strictJSON) Name() string { return vanguard.CodecJSON }

func (strictJSON) MarshalAppend(base []byte, message proto.Message) ([]byte, error) {
	out, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.MarshalAppend(base, message)
	return append(out, '\n'), err
}

func (strictJSON) Unmarshal(data []byte, message proto.Message) error {
	err := protojson.Unmarshal(data, message)
	if err == nil {
		return nil
	}
	name := string(message.ProtoReflect().Descriptor().Name())
	// The cause may quote a value of any length.
	cause := wire.ValidUTF8(fmt.Sprintf("%.200s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))))
	return connect.NewError(connect.CodeInvalidArgument,
		fmt.Errorf("the body is no valid %s: %s; it should look like %s, and /openapi.json lists every field", name, cause, requestShapes[name]))
}
