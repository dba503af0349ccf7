package capture

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

func TestPointersFollowRFC6901(t *testing.T) {
	root := node{value: []byte(`{"a/b":1,"m~n":[true,null],"":{"":"x"},"ab":2,"a":{"b":3}}`)}
	for pointer, want := range map[string]string{
		"": string(root.value), "/a~1b": "1", "/m~0n/1": "null", "/": `{"":"x"}`, "//": `"x"`, "/a/b": "3",
		"/m~0n/01": "", "/m~0n/2": "", "/m~0n/-": "", "/m~n": "", "/ab/0": "", "/a/": "", "a": "",
	} {
		if found, err := root.find(pointer); (err != nil) != (want == "") || err == nil && string(found.value) != want {
			t.Errorf("%q gives %s, %v; want %s", pointer, found.value, err, want)
		}
	}
}

func TestPagesAreBoundedAndAddUpToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	letters := []rune("a \n\r\"\\<é汉😀\x1b\u202e")
	for range 150 {
		r, want := reading{ref: Ref(strings.Repeat("0", 64)), command: "yomp context read 0123456789ab"}, map[string]string{}
		for _, pointer := range []string{"/a", "/b", "/c"} {
			text := make([]rune, []int{0, 3, 400}[random.IntN(3)])
			for i := range text {
				text[i] = letters[random.IntN(len(letters))]
			}
			value, _ := json.Marshal(string(text))
			want[pointer], r.parts = string(text), append(r.parts, Part{Pointer: pointer, Value: value, text: string(text)})
		}
		got, limit := map[string]string{}, 330+random.IntN(1500)
		for offset, more := 0, true; more; {
			page, err := r.page(offset, limit)
			printed := op.JSON(op.Result{Value: page}, err)
			if err != nil || len(printed) >= limit || len(op.Escape(page.String())) > limit {
				t.Fatalf("within %d bytes: %s", limit, printed)
			}
			var read Page
			_ = json.Unmarshal(printed, &read)
			for _, part := range read.Parts {
				text := part.Fragment
				if _ = json.Unmarshal(part.Value, &text); part.Offset != len(got[part.Pointer]) || strings.ContainsRune(text, utf8.RuneError) {
					t.Fatalf("a gap or half a character: %s", printed)
				}
				got[part.Pointer] += text
			}
			offset, more = read.NextOffset, read.Next != ""
		}
		for pointer, text := range want {
			if read, found := got[pointer]; !found || read != text {
				t.Fatalf("%s is %q, want %q", pointer, read, text)
			}
		}
	}
}

func TestAlteredCaptureIsRefusedAndMended(t *testing.T) {
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		db := store.Open(t.TempDir(), url)
		defer db.Close()
		err := db.Write(t.Context(), func(tx *store.Tx) error {
			var text string
			ref := Put(tx, "keep the table \x00 \xff")
			tx.Exec(`UPDATE blobs SET body = $1`, []byte(`"drop the table"`))
			if _, err := Get(tx, ref.Short(), &text); !model.Is(err, model.StoreFailed) {
				t.Errorf("read %q, %v", text, err)
			}
			_, err := Get(tx, Put(tx, "keep the table \x00 \xff").Short(), &text)
			return err
		})
		if err != nil {
			t.Error(err)
		}
	})
}
