package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// document is a JSON file whose every byte is kept, comments included. What is
// added follows the file's own indentation and line endings.
type document struct {
	root            *hujson.Object
	newline, indent string
}

// editJSON applies a change. A file that the change leaves empty becomes no file.
func editJSON(text string, change func(document) error) (string, error) {
	source := text
	if strings.TrimSpace(text) == "" {
		source = "{}\n"
	}
	value, err := hujson.Parse([]byte(source))
	if err != nil {
		return "", fmt.Errorf("it is not JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := value.Value.(*hujson.Object)
	if !ok {
		return "", errors.New("it is not a JSON object")
	}
	d := document{root: root, newline: newlineOf(text), indent: "  "}
	if len(root.Members) > 0 {
		_, last := splitSpace(root.Members[0].Name.BeforeExtra)
		d.indent = cmp.Or(strings.Trim(string(last), "\r\n"), d.indent)
	}
	if err := change(d); err != nil {
		return "", err
	}
	switch changed := string(value.Pack()); {
	case changed == source:
		return text, nil
	case strings.Join(strings.Fields(changed), "") == "{}":
		return "", nil
	default:
		return changed, nil
	}
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// splitSpace parts the comments between two values from the line break and indentation after them.
func splitSpace(extra hujson.Extra) (comments, space hujson.Extra) {
	comments = bytes.TrimRight(extra, " \t\r\n")
	return slices.Clip(comments), extra[len(comments):]
}

// find is the index of a key, or -1. Of two alike, hosts read the last.
func find(object *hujson.Object, key string) int {
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == key {
			return i
		}
	}
	return -1
}

// child is the value of a key, if there is one of that type.
func child[T hujson.ValueTrimmed](object *hujson.Object, key string) (value T, ok bool) {
	if i := find(object, key); i >= 0 {
		value, ok = object.Members[i].Value.Value.(T)
	}
	return value, ok
}

// ensure is the object or list under a key at some depth, which is added if it is missing.
func ensure[T hujson.ValueTrimmed](d document, object *hujson.Object, depth int, key string, empty T) (T, error) {
	if find(object, key) < 0 {
		d.put(object, depth, key, empty)
	}
	value, ok := child[T](object, key)
	if !ok {
		return value, fmt.Errorf("%q should be of the form %s", key, hujson.Value{Value: empty})
	}
	return value, nil
}

func (d document) margin(depth int) string { return d.newline + strings.Repeat(d.indent, depth) }

func (d document) encode(value any, depth int) hujson.ValueTrimmed {
	text, _ := json.MarshalIndent(value, strings.Repeat(d.indent, depth), d.indent)
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline)))
	return parsed.Value
}

// decode reports whether a value fits a Go type.
func decode(value hujson.ValueTrimmed, into any) bool {
	plain := hujson.Value{Value: value}.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), into) == nil
}

// open makes room for a last entry, and returns what goes before it. A closing comment stays with the entry before.
func (d document) open(closing *hujson.Extra, depth int, first bool) hujson.Extra {
	comments, space := splitSpace(*closing)
	if *closing = space; first {
		*closing = hujson.Extra(d.margin(depth - 1))
	}
	return append(comments, d.margin(depth)...)
}

// vacate hands the comments before a removed entry to what follows it.
func vacate(before hujson.Extra, next *hujson.Extra) {
	if comments, space := splitSpace(before); len(comments) > 0 {
		if !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
			comments = append(comments, space...) // a line comment needs its ending
		}
		*next = append(comments, *next...)
	}
}

func (d document) put(object *hujson.Object, depth int, key string, value hujson.ValueTrimmed) {
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.open(&object.AfterExtra, depth, len(object.Members) == 0), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
}

func (d document) push(list *hujson.Array, depth int, value hujson.ValueTrimmed) {
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: d.open(&list.AfterExtra, depth, len(list.Elements) == 0), Value: value})
}

func dropKey(object *hujson.Object, key string) {
	i, next := find(object, key), &object.AfterExtra
	if i+1 < len(object.Members) {
		next = &object.Members[i+1].Name.BeforeExtra
	}
	vacate(object.Members[i].Name.BeforeExtra, next)
	object.Members = slices.Delete(object.Members, i, i+1)
}

func dropElement(list *hujson.Array, i int) {
	next := &list.AfterExtra
	if i+1 < len(list.Elements) {
		next = &list.Elements[i+1].BeforeExtra
	}
	vacate(list.Elements[i].BeforeExtra, next)
	list.Elements = slices.Delete(list.Elements, i, i+1)
}
