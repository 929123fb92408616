package format_test

import (
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestDotenvReads(t *testing.T) {
	testReads(t, format.Dotenv, []readCase{
		{"export, quotes and comments", "export A='b c'\nhttp_proxy=x # note\nP=\"p#w\"", "A=b c|http_proxy=x|P=p#w"},
		{"no expansion", "A=1\nB=$A\nC=\"${A}\"\nD='${A:-x}'", "A=1|B=$A|C=${A}|D=${A:-x}"},
		{"spaces", "  A = b c  \n\tB=\nC= # none\nexport=1", "A=b c|B=|C=|export=1"},
		{"several lines", "K=\"a\r\nb\\nc\"\r\nL='a\nb\\n'\r\n", "K=a\nb\nc|L=a\nb\\n"},
		{"escapes", `J="{\"a\":\\}"` + "\n" + `W='C:\temp'` + "\n" + `X=C:\new`, `J={"a":\}|W=C:\temp|X=C:\new`},
		{"signs and quotes within", "URL=a=b&c='d'", "URL=a=b&c='d'"},
		{"the last wins", "\ufeffA=1\nA=2", "A=2"},
	})
	testFaults(t, format.Dotenv, []faultCase{
		{"a # that readers disagree about", "A=1\nP=hunter2#x", 2, "put quotes around"},
		{"no sign", "A=1\nhunter2", 2, "NAME=value"},
		{"a colon for the sign", "A: hunter2=x", 1, "a name has"},
		{"open quotes", "A=\"hunter2\nB=1", 1, "never closed"},
		{"text after quotes", `A='hunter2'\''s'`, 1, "follows the closing quote"},
		{"backticks", "A=`hunter2`", 1, "single or double quotes"},
		{"a no-break space", "A=hunter2\u00a0", 1, "unusual space"},
	})
}

func TestDotenvEdits(t *testing.T) {
	testEdits(t, format.Dotenv, []editCase{
		{"keeps the rest", "# top\nexport A='b c' # note\nB=1\n", "A", "d", "# top\nexport A='d' # note\nB=1\n"},
		{"adds quotes", "A=1 # note\n", "A", "p#w x", "A='p#w x' # note\n"},
		{"keeps double quotes", "A=\"1\"#note\n", "A", "it's", "A=\"it's\" #note\n"},
		{"fills an empty value", "A= # note\n", "A", "1", "A=1 # note\n"},
		{"escapes what no quotes hold", "A=1\n", "A", "'\"#\\\n", "A=\"'\\\"#\\\\\\n\"\n"},
		{"adds as the last line is", "export A=1\n", "http_proxy", "x", "export A=1\nexport http_proxy=x\n"},
		{"deletes all of a value", "A=\"a\nb\"\nB=1\nA=2\n", "A", deleted, "B=1\n"},
		{"refuses a bad name", "A=1\n", "a b", "x", refused + "a name has"},
	})
}
