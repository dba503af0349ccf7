package op

import (
	"reflect"
	"strings"
	"testing"

	"yomp/internal/model"
)

type sample struct {
	Title string          `json:"title" required:"true"`
	Tags  []string        `json:"tags" enum:"a,b"`
	Count *int64          `json:"count"`
	USD   float64         `json:"usd"`
	TTL   *model.Duration `json:"ttl"`
	At    model.Time      `json:"at"`
}

func TestDecodeAccepts(t *testing.T) {
	for input, want := range map[string]sample{
		`{"title":"Größe\n二"}`:                                    {Title: "Größe\n二"},
		`{"title":"t","count":0}`:                                 {Title: "t", Count: new(int64(0))},
		`{"title":"t", "count": null, "tags": "a"}`:               {Title: "t", Tags: []string{"a"}},
		`{"title":"t","ttl":"1d90s","at":"1970-01-01T00:00:01Z"}`: {Title: "t", TTL: new(model.Day + 90*model.Second), At: 1000},
	} {
		var got sample
		if err := Decode([]byte(input), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", input, got, err)
		}
	}
}

func TestDecodeRefusesWithEveryCause(t *testing.T) {
	for input, causes := range map[string][]string{
		``:                          {"title is missing"},
		`null`:                      {"title is missing"},
		`[]`:                        {"not a JSON object"},
		`{"title":"t"} {}`:          {"not valid JSON"},
		"{\"title\":\"\xff\"}":      {"UTF-8"},
		`{"title":" \n"}`:           {"title is empty"},
		`{"title":"a\u0000"}`:       {"NUL"},
		`{"Title":"t"}`:             {"title is missing", `no field "Title"`},
		`{"title":1,"count":1.5}`:   {"title must be text", "count must be a whole number"},
		`{"count":-1,"usd":-0.1}`:   {"count cannot be negative", "usd cannot be negative"},
		`{"count":1e30,"usd":"1"}`:  {"count must be a whole number", "usd must be a number"},
		`{"tags":["a","c"]}`:        {`tags cannot be "c"`},
		`{"ttl":"soon","at":"now"}`: {"not a duration", "not an RFC 3339 time"},
		`{"ttl":90,"at":90}`:        {"ttl must be text", "at must be text"},
	} {
		err := Decode([]byte(input), &sample{})
		for _, cause := range causes {
			if !model.Is(err, model.Invalid) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want invalid with %q", input, err, cause)
			}
		}
	}
}
