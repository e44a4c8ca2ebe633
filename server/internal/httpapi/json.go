package httpapi

import (
	"bytes"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// requestShapes shows, by request message, a body to copy.
var requestShapes = map[protoreflect.Name]string{
	"LearnBatchRequest":    `{"examples":[{"document":{"text":"..."},"labels":["..."]}]}`,
	"ScoreBatchRequest":    `{"documents":[{"text":"..."}],"top":3,"explain":true}`,
	"FeedbackRequest":      `{"items":[{"id":"...","labels":["..."]}]}`,
	"ForgetRequest":        `{"ids":{"any_of":["T-1"]},"dry_run":true}`,
	"RebuildRequest":       `{"new_model":"tickets2","settings":{"preset":"tfidf"}}`,
	"AuditRequest":         `{"top":20}`,
	"ChallengeRequest":     `{"settings":{"preset":"tfidf"}}`,
	"PromoteRequest":       `{}`,
	"CompareRequest":       `{"other":"tickets2","examples":[{"document":{"text":"Where is my parcel?"},"labels":["shipping"]}]}`,
	"ReviewRequest":        `{"next":10,"top":3,"lease_seconds":600}`,
	"CreateModelRequest":   `{"model":"...","settings":{"stem":"english","ngrams":{"min":1,"max":2}}}`,
	"UpdateModelRequest":   `{"threshold":0.9,"rename_labels":{"old":"new"},"remove_labels":["..."]}`,
	"TagModelRequest":      `{"name":"..."}`,
	"RollbackModelRequest": `{"name":"..."}`,
	"VectorizeRequest":     `{"documents":[{"text":"..."}],"terms":true}`,
	"SimilarityRequest":    `{"first":{"text":"..."},"second":{"text":"..."}}`,
}

func shapeAdvice(input protoreflect.MessageDescriptor) string {
	return "it should look like " + requestShapes[input.Name()] + ", and /openapi.json lists every field"
}

// jsonOptions give protobuf's JSON with the protos' own field names, and with zero values.
var jsonOptions = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

func appendJSON(base []byte, message proto.Message) ([]byte, error) {
	var err error
	if scores, ok := message.(*sluicev1.ScoreBatchResponse); ok {
		base, err = appendScoresJSON(base, scores)
	} else {
		base, err = jsonOptions.MarshalAppend(base, message)
	}
	return append(base, '\n'), err
}

// decodeJSON refuses unknown fields, so that a misspelt one is never ignored.
func decodeJSON(data []byte, message proto.Message) error {
	err := protojson.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), message) // Windows tools add the mark
	if err == nil {
		return nil
	}
	input := message.ProtoReflect().Descriptor()
	// The cause may quote a value of any length.
	cause := wire.ValidUTF8(fmt.Sprintf("%.200s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))))
	return status.Errorf(codes.InvalidArgument, "the body is no valid %s: %s; %s", input.Name(), cause, shapeAdvice(input))
}

// countJSONElements counts objects, and strings that follow a comma, without
// decoding. Each may take three bytes here and a hundred once decoded.
func countJSONElements(data []byte) (elements int) {
	var previous byte
	for i := 0; i < len(data); i++ {
		c := data[i]
		if c == '{' || c == '"' && previous == ',' {
			elements++
		}
		if c == '"' {
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
		if c > ' ' {
			previous = c
		}
	}
	return elements
}
