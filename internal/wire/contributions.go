package wire

import (
	"encoding/binary"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// An explanation has dozens of contributions, and generated code would make an object of each
// on both sides. So they are written and read here. The tests hold the two to the same results.

const (
	predictionTag   = 1<<3 | delimited // in a ScoreResponse
	contributionTag = 7<<3 | delimited // in a Prediction

	termTag  = 1<<3 | delimited
	fieldTag = 2<<3 | delimited
	startTag = 3<<3 | varint
	endTag   = 4<<3 | varint
	valueTag = 5<<3 | fixed64
)

// appendContributions appends them as fields of a Prediction.
func appendContributions(dst []byte, list []document.Contribution) []byte {
	for i := range list {
		c, start := &list[i], len(dst)
		dst = appendText(append(dst, byte(contributionTag), 0), termTag, c.Term)
		if c.Field != "" {
			dst = appendText(dst, fieldTag, c.Field)
		}
		dst = binary.AppendUvarint(append(dst, byte(startTag)), uint64(uint32(c.Start)))
		dst = binary.AppendUvarint(append(dst, byte(endTag)), uint64(uint32(c.End)))
		dst = binary.LittleEndian.AppendUint64(append(dst, byte(valueTag)), math.Float64bits(c.Value))
		if message := dst[start+2:]; len(message) < 0x80 {
			dst[start+1] = byte(len(message))
		} else { // its length takes more than the byte that was left for it
			dst = protowire.AppendString(dst[:start+1], string(message))
		}
	}
	return dst
}

func appendText(dst []byte, tag uint64, text string) []byte {
	text = ValidUTF8(text)
	return append(binary.AppendUvarint(append(dst, byte(tag)), uint64(len(text))), text...)
}

// decodePrediction reads a Prediction, whose strings then point into data. m is working memory.
func decodePrediction(p *document.Prediction, m *sluicev1.Prediction, data []byte) error {
	*m = sluicev1.Prediction{}
	var list []document.Contribution
	others := data // from the first field that has not been read
	for len(data) > 0 {
		tag, value, rest := cut(data)
		if tag == 0 {
			break
		}
		if tag == contributionTag {
			if len(others) > len(data) {
				if err := m.UnmarshalVTUnsafe(others[:len(others)-len(data)]); err != nil {
					return err
				}
			}
			if others = rest; list == nil {
				list = make([]document.Contribution, 0, countRun(data, tag))
			}
			list = append(list, document.Contribution{})
			if err := decodeContribution(&list[len(list)-1], value); err != nil {
				return err
			}
		}
		data = rest
	}
	if err := m.UnmarshalVTUnsafe(others); err != nil {
		return err
	}
	if readPrediction(p, m); list != nil {
		if p.Explanation == nil {
			p.Explanation = new(document.Explanation)
		}
		p.Explanation.Contributions = list
	}
	return nil
}

// countRun counts the fields with one tag that data starts with.
func countRun(data []byte, want uint64) (n int) {
	for tag, _, rest := cut(data); tag == want; tag, _, rest = cut(rest) {
		n++
	}
	return n
}

func decodeContribution(c *document.Contribution, data []byte) error {
	for len(data) > 0 {
		switch first := uint64(data[0]); {
		case first == valueTag && len(data) > 8:
			c.Value, data = double(data[1:]), data[9:]
		case first == startTag && len(data) > 1 && data[1] < 0x80:
			c.Start, data = int(data[1]), data[2:]
		case first == endTag && len(data) > 1 && data[1] < 0x80:
			c.End, data = int(data[1]), data[2:]
		default:
			tag, value, rest := cut(data)
			switch data = rest; tag {
			case 0:
				return io.ErrUnexpectedEOF
			case termTag:
				c.Term = view(value)
			case fieldTag:
				c.Field = view(value)
			case startTag:
				c.Start = int(uint32(number(value)))
			case endTag:
				c.End = int(uint32(number(value)))
			case valueTag:
				c.Value = double(value)
			}
		}
	}
	return nil
}
