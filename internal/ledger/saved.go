package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"yomp/internal/model"
	"yomp/internal/usage"
)

// readSaved reads an earlier result as JSON. It gives nil for any other path, whose faults the scan reports.
func readSaved(path string) (*Report, error) {
	file := openPlain(path)
	if file == nil {
		return nil, nil
	}
	defer file.Close()
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(1024)
	if !bytes.Contains(head, []byte(`"control"`)) && !bytes.Contains(head, []byte(`"control_share"`)) || bytes.Contains(head, []byte(`"type"`)) {
		return nil, nil
	}
	var saved struct {
		Report
		Total   *usage.Total   `json:"total"`
		Control *usage.Control `json:"control"`
	}
	err := json.NewDecoder(text).Decode(&saved)
	if err != nil || saved.Total == nil || saved.Control == nil {
		return nil, model.Errorf(model.Invalid, "Cannot read the saved result %s: %v.", path, cmp.Or[any](err, "it lacks total or control")).
			Then("Save the whole of what `yomp usage --format json` prints, or give the logs themselves.")
	}
	saved.Sum, saved.Comparison = usage.Sum{Total: *saved.Total, Control: *saved.Control}, nil
	return &saved.Report, nil
}

// openPlain leaves a pipe alone, since opening one can wait for ever.
func openPlain(path string) (file *os.File) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		file, _ = os.Open(path)
	}
	return file
}
