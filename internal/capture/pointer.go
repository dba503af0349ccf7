package capture

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"yomp/internal/model"
)

// node is a value in a document, with the RFC 6901 pointer that leads to it.
type node struct {
	pointer string
	value   json.RawMessage
}

// children are an object's members or an array's items, in order.
func (n node) children() (all []node) {
	decoder := json.NewDecoder(bytes.NewReader(n.value))
	opening, _ := decoder.Token() // the document has been decoded once already
	if _, nested := opening.(json.Delim); !nested {
		return nil
	}
	for decoder.More() {
		key := strconv.Itoa(len(all))
		if opening == json.Delim('{') {
			name, _ := decoder.Token()
			key = strings.NewReplacer("~", "~0", "/", "~1").Replace(name.(string))
		}
		child := node{pointer: n.pointer + "/" + key}
		_ = decoder.Decode(&child.value)
		all = append(all, child)
	}
	return all
}

// find follows a pointer. A value has only one spelling, so comparing the text is enough.
func (n node) find(pointer string) (node, error) {
	if pointer == n.pointer {
		return n, nil
	}
	if !strings.HasPrefix(pointer, "/") {
		return n, model.Errorf(model.Invalid, "%q is not a JSON pointer.", model.Clip(pointer, 80)).Then("Start it with a slash, like /todo/title.")
	}
	children := n.children()
	if i := slices.IndexFunc(children, func(c node) bool { return strings.HasPrefix(pointer+"/", c.pointer+"/") }); i >= 0 {
		return children[i].find(pointer)
	}
	missing := model.Errorf(model.NotFound, "The context has nothing at %s.", model.Clip(pointer, 80))
	if len(children) == 0 {
		return n, missing.Then("%s has no parts; select it whole.", n.pointer)
	}
	var known []string
	for _, child := range children {
		known = append(known, child.pointer)
	}
	return n, missing.Then("It has %s.", model.List(known, 20))
}

// index lists what lies below a node, to a depth.
func (n node) index(depth int64) (all []node) {
	for _, child := range n.children() {
		if all = append(all, child); depth > 1 {
			all = append(all, child.index(depth-1)...)
		}
	}
	return all
}

func (n node) kind() string {
	switch n.value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// text is a string's own text, and any other value's JSON.
func (n node) text() (text string) {
	if n.kind() != "string" || json.Unmarshal(n.value, &text) != nil {
		return string(n.value)
	}
	return text
}
