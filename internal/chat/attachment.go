package chat

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"yomp/internal/blob"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// What one message may carry.
const (
	mostAttachments = 4
	textBudget      = 128_000   // bytes, in all
	largestImage    = 3_500_000 // which models take, once it is encoded
)

// Attachment is a file that came with a message. It is text for the model to read, and grants nothing.
type Attachment struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Bytes     int64  `json:"bytes"`
	SHA256    string `json:"sha256"`
}

// Image reports whether the file is a picture, and not text.
func (a Attachment) Image() bool { return strings.HasPrefix(a.MediaType, "image/") }

var mediaTypes = map[string]string{
	".md": "text/markdown", ".txt": "text/plain", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
}

// examine names every fault in a message's files.
func examine(uploads []op.Upload) (attachments []Attachment, contents [][]byte, unmet model.Unmet) {
	if len(uploads) > mostAttachments {
		unmet.Add(model.Errorf(model.Invalid, "There are %d attachments, and the most is %d.", len(uploads), mostAttachments).Then("Send the rest in another message."))
	}
	var text int64
	for _, upload := range uploads {
		content, err := base64.StdEncoding.DecodeString(upload.Base64)
		a := Attachment{upload.Name, mediaTypes[strings.ToLower(path.Ext(upload.Name))], int64(len(content)), blob.Digest(content)}
		fault, fix := a.fault(content, upload.MediaType)
		if err != nil {
			fault, fix = "is not in base64", "Encode its bytes as standard base64."
		} else if slices.ContainsFunc(attachments, func(other Attachment) bool { return other.Name == a.Name }) {
			fault, fix = "is there twice", "Give each file a name of its own."
		}
		if fault != "" {
			unmet.Add(model.Errorf(model.Invalid, "The attachment %q %s.", model.Clip(a.Name, 80), fault).Then("%s", fix))
		} else if !a.Image() {
			text += a.Bytes
		}
		attachments, contents = append(attachments, a), append(contents, content)
	}
	if text > textBudget {
		unmet.Add(model.Errorf(model.Invalid, "The attached text is %s, and the most is 128,000.", model.Plural(text, "byte")).Then("Send less, or name a file in the project instead."))
	}
	return attachments, contents, unmet
}

func (a Attachment) fault(content []byte, declared string) (fault, fix string) {
	const rename = "Give it the name of its real type."
	sniffed := http.DetectContentType(content)
	declared, _, _ = strings.Cut(declared, ";")
	switch {
	case strings.ContainsAny(a.Name, `/\`) || strings.ContainsFunc(a.Name, unicode.IsControl) || len(a.Name) > 255:
		return "has a path or a control character in its name", "Give just the file's name."
	case a.MediaType == "":
		return "is of a kind that cannot be attached", "Attach .md, .txt, .png, .jpg, .gif or .webp files."
	// A browser that does not know Markdown declares nothing of use, or plain text.
	case !slices.Contains([]string{"", "application/octet-stream", a.MediaType}, declared) && (a.MediaType != "text/markdown" || declared != "text/plain" && declared != "text/x-markdown"):
		return "is declared as " + model.Clip(declared, 40) + ", which its name does not match", rename
	case a.Image() && sniffed != a.MediaType, !a.Image() && sniffed == "application/pdf":
		return "does not hold what its name says", rename
	case a.Image() && a.Bytes > largestImage:
		return "is larger than 3.5 MB", "Scale it down."
	case a.Image():
	case !utf8.Valid(content) && strings.HasPrefix(sniffed, "image/") && sniffed != "image/bmp":
		return "does not hold what its name says", rename
	case !utf8.Valid(content):
		return "is not valid UTF-8", "Save it as UTF-8."
	case bytes.IndexByte(content, 0) >= 0:
		return "holds a NUL character", "Remove it, or save the text as UTF-8."
	}
	return "", ""
}

// File is the result of `chat attachment`.
type File struct {
	Attachment
	Content []byte `json:"base64"`
}

type attachmentInput struct {
	messageRef
	Name string `json:"name" arg:"NAME" required:"true" help:"the file's name"`
}

func attachment(tx *store.Tx, _ model.Actor, in attachmentInput) (File, error) {
	_, m, err := enterAt(tx, in.MessageID)
	if err != nil {
		return File{}, err
	}
	for _, a := range m.Attachments {
		if a.Name == in.Name {
			_, content, err := blob.Get(tx, a.SHA256)
			return File{a, content}, err
		}
	}
	return File{}, model.Errorf(model.NotFound, "Message %s has no attachment %q.", m.ID, model.Clip(in.Name, 80)).Then("See `yomp chat show %s`.", m.ConversationID)
}
