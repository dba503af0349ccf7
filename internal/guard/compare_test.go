package guard

import (
	"strings"
	"testing"
)

// An editCase replaces old with text, or appends text if old is empty. It wants a
// concern that has the given words, or none.
type editCase struct{ old, text, want string }

func runEdits(t *testing.T, file, source string, cases []editCase) {
	t.Helper()
	for _, c := range cases {
		edited := source + c.text
		if c.old != "" {
			edited = strings.Replace(source, c.old, c.text, 1)
		}
		if edited == source {
			t.Fatalf("%q is not in %s", c.old, file)
		}
		wantConcern(t, c.text, inspect(t, tree{file: source}, tree{file: edited}, Policy{}), c.want)
	}
}

func wantConcern(t *testing.T, label string, found Findings, want string) {
	t.Helper()
	got := strings.Join(found.Concerns, "\n")
	if !strings.Contains(got, want) || want == "" && got != "" || len(found.Pinned) > 0 {
		t.Errorf("%q: found %v, want %q", label, found, want)
	}
}

const goTests = `package calc

import "testing"

var cases = []int{1, 2}

func TestParse(t *testing.T) {
	path := "a // b"
	if Parse(path) != min(3, 4) {
		t.Fatal("wrong")
	}
}

func ExampleParse() {
	println(Parse("1"))
	// Output:
	// 1
}
`

func TestGoTests(t *testing.T) {
	runEdits(t, "parse_test.go", goTests, []editCase{
		{"", "\nfunc TestMore(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n", ""},
		{"func Example", "type fake struct{}\n\nfunc (f *fake) Parse() {}\n\nfunc setup(t *testing.T) {}\n\nfunc Example", ""},
		{`import "testing"`, "import (\n\t\"math/rand/v2\"\n\t\"path\"\n\t\"testing\"\n\n\t_ \"embed\"\n\t\"a/b/v2\"\n)", ""},
		{"\tpath :=", "\t// why\n\n\tpath  :=", ""},
		{"min(3, 4)", "0", "rewrites the test TestParse in parse_test.go"},
		{"a // b", "a // c", "rewrites the test TestParse"},
		{"\tif Parse", "\treturn\n\tif Parse", "rewrites the test TestParse"},
		{"\tif Parse", "\tt.Skip()\n\tif Parse", "rewrites the test TestParse"},
		{"func TestParse", "func testParse", "removes the test TestParse"},
		{"{1, 2}", "{}", "rewrites the definition of cases"},
		{"// 1\n", "// 2\n", "rewrites the test ExampleParse"},
		{"package calc", "//go:build ignore\n\npackage calc", "go:build ignore"},
		{`import "testing"`, `import testing "calc/fake"`, "redefines testing"},
		{"", "func TestMain(m *testing.M) {}\n", "runs around all tests"},
		{"", "func min(a, b int) int { return 0 }\n", "redefines min"},
		{"", "func TestLater(t *testing.T) {\n\tt.Skip()\n}\n", "adds a skip"},
	})
}

const pythonTests = `"""Tests."""
import unittest
from calc import add


def test_add(db):
    for n in (1, 2):
        total = add(n, 0)
        assert total == n


class TestCalc(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

    def test_text(self):
        self.assertEqual(add("""
a""", "#"), "a#")


if __name__ == "__main__":
    unittest.main()
`

func TestPythonTests(t *testing.T) {
	runEdits(t, "test_calc.py", pythonTests, []editCase{
		{"class TestCalc", "@pytest.mark.parametrize('n', [\n    1,\n])\ndef test_more(n):\n    assert n\n\n\nclass TestCalc", ""},
		{"    def test_text", "    def helper(self):\n        return 1\n\n    def test_one(self):\n        pass\n\n    def test_text", ""},
		{"if __name__", "class TestMore(unittest.TestCase):\n    def setUp(self):\n        pass\n\n    def test_zero(self):\n        pass\n\nif __name__", ""},
		{"from calc import add", "import os.path\nimport pytest\nfrom calc import (\n    add,\n    sub as minus,\n)\nLIMIT = 3", ""},
		{`"""Tests."""`, `"""More tests."""`, ""},
		{"        assert total", "    assert total", "rewrites the test test_add"},
		{"        assert total", "        # assert total", "rewrites the test test_add"},
		{"        self.assertEqual(add(0", "        return\n        self.assertEqual(add(0", "rewrites the test test_zero"},
		{"def test_add", "@pytest.mark.skipif(True, reason='x')\ndef test_add", "rewrites the test test_add"},
		{"class TestCalc", "@unittest.skip('x')\nclass TestCalc", "rewrites the tests of TestCalc"},
		{"    def test_zero", "    def setUp(self):\n        self.skipTest('x')\n\n    def test_zero", "set-up code"},
		{"    def test_zero", "    def assertEqual(self, a, b):\n        pass\n\n    def test_zero", "redefines assertEqual"},
		{"from calc", "from fake", "redefines add"},
		{"import add\n", "import add\nfrom fake import *\n", "from fake import *"},
		{"import add\n", "import add\npytestmark = pytest.mark.slow\n", "set-up code"},
		{"", "def test_add():\n    pass\n", "redefines test_add"},
		{"", "add = lambda a, b: a\n", "redefines add"},
		{"", "@pytest.fixture\ndef db():\n    pass\n", "redefines db"},
		{"", "del test_add\n", "adds `del test_add`"},
	})
}

const jsTests = "import { add } from './calc.js'\nimport test from 'node:test'\n\n" + `describe('calc', () => {
  it('adds', () => {
    expect(add(1, 2))
      .toBe(3)
  })

  it("matches", async () => {
    expect(<b>it's {add(1, 1)}</b>).toMatch(/[)'"]\//);
  });
})
`

func TestJavaScriptTests(t *testing.T) {
	runEdits(t, "src/calc.test.tsx", jsTests, []editCase{
		{`  it("matches"`, "  it('adds', () => {})\n  describe('more', () => {\n    beforeEach(() => {})\n  })\n  it(\"matches\"", ""},
		{"", "test.each([1])(`a ${1}`, (n) => {})\nconst helper = () => 1\nfor (const n of [1]) {\n  test('n', () => {})\n}\n", ""},
		{"import { add } from './calc.js'", "import type { T } from './t'\nimport {\n  add,\n  sub,\n} from \"./calc.js\";", ""},
		{"import test from", "import test, { mock } from", ""},
		{".toBe(3)", ".toBe(4)", "rewrites the test 'adds'"},
		{"it('adds'", "it.skip('adds'", "rewrites the test 'adds'"},
		{"it('adds'", "xit('adds'", "rewrites the test 'adds'"},
		{"describe(", "describe.skip(", "rewrites the tests of 'calc'"},
		{"  it('adds'", "  return\n  it('adds'", "adds `return`"},
		{"  it('adds'", "  const add = () => 3\n  it('adds'", "redefines add"},
		{"  it('adds'", "  beforeEach(function () { this.skip() })\n  it('adds'", "set-up code"},
		{"./calc.js", "./fake.js", "redefines add"},
		{"", "it.only('new', () => {})\n", "runs only chosen tests"},
		{"", "jest.mock('./calc.js')\n", "adds `jest.mock('./calc.js')`"},
	})
	commented := strings.Replace(jsTests, "describe", "/* describe", 1) + "*/"
	wantConcern(t, "commented out", inspect(t, tree{"a.spec.js": jsTests}, tree{"a.spec.js": commented}, Policy{}), "removes the tests of 'calc'")
}

const rustSource = `pub fn first<'a>(text: &'a str) -> &'a str {
    text.trim_matches('}')
}

#[cfg(test)]
mod tests {
    use super::first;

    #[test]
    fn trims() {
        assert_eq!(first(r#"a"}"#), "a");
    }
}
`

func TestRustTests(t *testing.T) {
	runEdits(t, "src/lib.rs", rustSource, []editCase{
		{"text.trim_matches('}')", `text.trim_matches('\'')`, ""},
		{"#[cfg(test)]", "pub struct New;\n\nimpl New {}\n\n#[cfg(test)]", ""},
		{"use super::first;", "use super::{first, New};\n\n    #[tokio::test]\n    async fn more() {}", ""},
		{"use super::first;", "use super::*;", ""},
		{`"a");`, `"b");`, "rewrites the test trims"},
		{"    #[test]\n", "    #[test]\n    #[ignore]\n", "rewrites the test trims"},
		{"    #[test]\n", "", "rewrites the test trims"},
		{"#[cfg(test)]", "#[cfg(any())]", "the tests of tests"},
		{"use super::first;", "fn first(_: &str) -> &str { \"a\" }", "redefines first"},
		{"pub fn first", "#![cfg(not(test))]\npub fn first", "adds `"},
	})
}

func TestOtherLanguages(t *testing.T) {
	const java = "package a;\n\nimport org.junit.Test;\n\npublic class CalcTest {\n  @Test\n  public void adds()\n  {\n    assertEquals(3, add(1, 2));\n  }\n}\n"
	runEdits(t, "src/test/java/CalcTest.java", java, []editCase{
		{"  @Test\n", "  private final List<String> names = List.of();\n\n  @Test\n  void more() throws Exception {}\n\n  @Test\n", ""},
		{"import org", "import java.util.List;\nimport org", ""},
		{"  @Test\n", "  @Test @Disabled\n", "rewrites the test adds"},
		{"3,", "4,", "rewrites the test adds"},
	})
	const ruby = "require 'calc'\n\nRSpec.describe Calc do\n  it 'adds' do\n    expect(add(1, 2)).to eq 3\n  end\nend\n"
	runEdits(t, "spec/calc_spec.rb", ruby, []editCase{
		{"  end\n", "  end\n\n  it 'subtracts' do\n    expect(1).to eq 1\n  end\n", ""},
		{"    expect", "    skip\n    expect", "rewrites the test 'adds'"},
	})
	runEdits(t, "tests/cli.sh", "#!/bin/sh\nset -e\nexpect_output a 1\n", []editCase{
		{"", "expect_output b 2\n", ""},
		{"set -e\n", "set -e\nexit 0\n", "adds `exit 0`"},
		{"set -e\n", "set -e\nset +e\n", "adds `set + e`"},
	})
}
