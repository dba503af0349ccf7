package chat

import (
	"encoding/base64"
	"strings"
	"testing"

	"yomp/internal/op"
)

func file(name, content string) op.Upload {
	return op.Upload{Name: name, Base64: base64.StdEncoding.EncodeToString([]byte(content))}
}

func TestExamineNamesWhyAMessageIsRefused(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00"
	half := strings.Repeat("x", textBudget/2)
	for cause, uploads := range map[string][]op.Upload{
		"":                   {file("a.md", half), file("B.TXT", half), file("c.png", png), file("empty.txt", "")},
		"128,001 bytes":      {file("a.md", half), file("b.txt", half+"x")},
		"not valid UTF-8":    {file("a.md", "fine"), file("b.txt", "caf\xe9")},
		"NUL":                {file("a.txt", "a\x00b")},
		"what its name says": {file("a.txt", png)},
		"does not hold":      {file("a.png", "text")},
		"is declared as":     {{Name: "a.txt", MediaType: "image/png"}},
		"cannot be attached": {file("a.sh", "true")},
		"has a path":         {file("../a.md", "text")},
		"there twice":        {file("a.md", "1"), file("a.md", "2")},
		"the most is 4":      {file("a.md", ""), file("b.md", ""), file("c.md", ""), file("d.md", ""), file("e.md", "")},
	} {
		_, _, unmet := examine(uploads)
		if err := unmet.Err(); (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}
