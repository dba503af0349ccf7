package im

import (
	"encoding/json"
	"strings"
)

// post is Lark's rich text: paragraphs of nodes.
type post struct {
	Title   string   `json:"title,omitempty"`
	Content [][]node `json:"content"`
}

type node struct {
	Tag  string `json:"tag"`
	Text string `json:"text"`
}

// asPost puts text in one text node, which has no syntax. A message of the type "text" could be five
// times as long, but there Lark acts on <at>, <b> and [x](url), and documents no way to escape them.
func asPost(text string) string {
	content, _ := json.Marshal(struct { // it cannot fail
		Post post `json:"zh_cn"` // one language is enough
	}{post{Content: [][]node{{{Tag: "text", Text: text}}}}})
	return string(content)
}

// plain does not depend on how Lark has cut the text into paragraphs and nodes.
// Links and code keep their text; mentions and pictures have none.
func (p post) plain() string {
	var lines []string
	if p.Title != "" {
		lines = append(lines, p.Title)
	}
	for _, paragraph := range p.Content {
		var line strings.Builder
		for _, n := range paragraph {
			line.WriteString(n.Text)
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}
