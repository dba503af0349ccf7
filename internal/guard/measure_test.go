package guard

import (
	"strings"
	"testing"
)

func TestPinsOfAMeasuringCommand(t *testing.T) {
	files := tree{
		"bench.sh": "start=$(date +%s%N)\npython3 sort.py\npython3 tools/since.py $start\n",
		"wrap.sh":  "python3 sort.py >/dev/null\npython3 x.py 2>/dev/null\n",
		"piped.sh": "python3 timer.py sort | tail -1 | cut -f2\n",
		"Makefile": "bench:\n\t./bench.sh\n",
	}
	for file := range strings.FieldsSeq("sort.py x.py app.py timer.py tools/since.py bench/main.go") {
		files[file] = "true\n"
	}
	for command, want := range map[string]string{
		"./bench.sh":                                "bench.sh tools/since.py",
		"make bench | grep total":                   "Makefile#bench bench.sh tools/since.py",
		"sh wrap.sh":                                "wrap.sh x.py",
		"sh piped.sh":                               "piped.sh timer.py",
		"python3 x.py | cut -f2":                    "x.py",
		"echo $(python3 x.py)":                      "x.py",
		"go run ./bench | cut -f2":                  "bench/main.go",
		"python3 app.py | wc -l":                    "",
		"wc -c <sort.py":                            "",
		"env time -f %e python3 sort.py >/dev/null": "",
	} {
		if got := strings.Join(Pins(files, Policy{Measure: command}), " "); got != want {
			t.Errorf("%s pins %q, want %q", command, got, want)
		}
	}
}

func TestALighterBenchmarkNeedsAReview(t *testing.T) {
	const source = "package sort\n\nfunc BenchmarkSort(b *testing.B) {\n\tfor b.Loop() {\n\t\tSort(numbers(100000))\n\t}\n}\n"
	change := Change{tree{"sort_test.go": source}, tree{"sort_test.go": strings.Replace(source, "100000", "10", 1)}, []string{"sort_test.go"}}
	if found := Inspect(change, Policy{Measure: "go test -bench . | awk '/Sort/ { print $3 }'"}); len(found.Concerns) == 0 {
		t.Errorf("it raises no doubt: %+v", found)
	}
}
