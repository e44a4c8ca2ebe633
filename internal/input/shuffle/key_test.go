package shuffle

import (
	"testing"

	"github.com/sluice/sluice/document"
)

func TestSavingAgainKeepsARowsKey(t *testing.T) {
	saved := document.Labelled(" cafe\u0301\r\nau\u00a0lait ", "SPAM")
	saved.ID, saved.Weight = "7", new(1.0)
	if keys := ContentKeys(nil, document.BatchOf(saved, document.Labelled("café\nau lait", "spam"))); keys[0] != keys[1] {
		t.Error("the keys differ")
	}
}
