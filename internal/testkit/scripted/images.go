package scripted

import (
	"encoding/base64"
	"strings"
)

// Image is a picture as the model got it. A host may have scaled or recoded it.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// images reads both vendors' forms: a source, and a data URL.
func (c content) images() (images []Image) {
	for _, b := range c {
		if b.Type == "image" {
			images = append(images, b.Source)
		} else if mediaType, encoded, ok := strings.Cut(strings.TrimPrefix(b.ImageURL, "data:"), ";base64,"); ok {
			data, _ := base64.StdEncoding.DecodeString(encoded)
			images = append(images, Image{mediaType, data})
		}
	}
	return images
}
