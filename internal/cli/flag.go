package cli

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"yomp/internal/model"
	"yomp/internal/op"
)

// flag gathers what the command line gives for one field. It implements pflag.Value.
type flag struct {
	op.Field
	values []string
	flags  *pflag.FlagSet
	after  int // how many arguments came before it
}

func (f *flag) String() string { return "" }

func (f *flag) Set(value string) error {
	if f.values == nil {
		f.after = f.flags.NArg()
	}
	f.values = append(f.values, value)
	return nil
}

// Type names the value in the help.
func (f *flag) Type() string {
	switch f.Go {
	case reflect.TypeFor[model.Duration]():
		return "duration"
	case reflect.TypeFor[model.Time]():
		return "time"
	case reflect.TypeFor[op.File]():
		return "file"
	case reflect.TypeFor[[]op.Upload]():
		return "file..."
	}
	return map[op.Type]string{op.Text: "text", op.Texts: "text...", op.Objects: "json...", op.Integer: "n", op.Number: "number", op.Switch: "bool"}[f.Field.Type]
}

// json is the value as other interfaces would send it.
func (f *flag) json() (json.RawMessage, error) {
	if f.Field.Type != op.Texts && len(f.values) > 1 && f.Name == "check" {
		return nil, model.Errorf(model.Invalid, "--check was given twice, and the first would be lost.").Then("Join the commands with &&.")
	}
	if f.Go == reflect.TypeFor[[]op.Upload]() {
		return f.uploads()
	}
	last := &f.values[len(f.values)-1]
	if f.Go == reflect.TypeFor[op.File]() {
		text, err := readText(*last)
		if err != nil {
			return nil, model.Errorf(model.Invalid, "Cannot read --%s: %v.", f.Flag(), err).Then("Give the path of a readable file, or - for standard input.")
		}
		*last = text
	}
	for _, value := range f.values {
		if !utf8.ValidString(value) {
			return nil, model.Errorf(model.Invalid, "The %s is not valid UTF-8.", f.Name).Then("Save or type it as UTF-8.")
		}
	}
	return f.JSON(f.values), nil
}

func (f *flag) uploads() (json.RawMessage, error) {
	var uploads []op.Upload
	for _, path := range f.values {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, model.Errorf(model.Invalid, "Cannot read --%s: %v.", f.Flag(), err).Then("Give the path of a readable file.")
		}
		uploads = append(uploads, op.Upload{Name: filepath.Base(path), Base64: base64.StdEncoding.EncodeToString(data)})
	}
	return json.Marshal(uploads)
}

// readText reads UTF-8, or the UTF-16 that a byte order mark announces.
func readText(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
