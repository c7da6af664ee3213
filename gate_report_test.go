package main

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

var statusLetters = [...]string{testAbsent: "-", testPassed: "P", testSkipped: "S", testFailed: "F"}

// readReport returns each test as its status and its name.
func readReport(text string) (tests []string, err error) {
	r := &reportReader{ctx: context.Background(), visit: func(test reportedTest) {
		tests = append(tests, statusLetters[test.status]+" "+test.name)
	}}
	return tests, r.read(strings.NewReader(text))
}

func TestEverySampleReport(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"cargo-nextest.xml":           "P tests::adds_item|F tests::rejects_negative|P empty_cart",
		"cargo-test.txt":              "P tests::adds_item|S tests::coupon|F tests::rejects_negative|P empty_cart|P src/lib.rs - one (line 1)",
		"go-gotestsum-build-fail.xml": "F TestMain",
		"go-gotestsum.xml":            "F TestRejectsNegative|F TestTotal/AC-2_two_items|F TestTotal|S TestCoupon|P TestAddsItem|P TestTotal/empty_cart",
		"go-test-build-fail.json":     "",
		"go-test.json":                "P TestAddsItem|F TestRejectsNegative|S TestCoupon|P TestTotal/empty_cart|F TestTotal/AC-2_two_items|F TestTotal",
		"jest-junit.xml":              "P  adds an item|F  rejects a negative|S  coupon|P  rounding|P total empty cart|F total AC-2 two items",
		"maven-surefire.xml":          "S coupon|P addsItem|F saves|P total(int)[1]|F total(int)[2]|F rejectsNegative",
		"node-test.xml":               "P adds an item|F rejects a negative #1|S coupon|F rounding|P empty cart|F AC-2 two items",
		"pytest.xml": "P test_adds_item|F test_rejects_negative|S test_coupon|S test_rounding|F test_saves|" +
			"P test_total[empty cart]|F test_total[AC-2 two items]",
	} {
		text := readShared(t, "formats/test-reports/"+file)
		for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), savedLike([]byte("\xff\xfe"), text)} {
			tests, err := readReport(saved)
			wantEqual(t, []any{file, strings.Join(tests, "|"), err}, []any{file, want, nil})
		}
		// Cargo's report may end after any test program, and a test that is then missing is an error of its own.
		for end := 0; end < len(strings.TrimSpace(text)) && strings.HasSuffix(file, ".xml") || end < len(text)-2 && file == "go-test.json"; end += 7 {
			if _, err := readReport(text[:end]); err == nil {
				t.Errorf("%s passed though it was cut at byte %d", file, end)
			}
		}
	}
}

func TestReportsAsRealRunsLeaveThem(t *testing.T) {
	const goStart, goEnd = `{"Action":"start","Package":"a"}` + "\n", `{"Action":"pass","Package":"a"}` + "\n"
	const cargoEnd = "\ntest result: ok. 1 passed\n"
	for text, want := range map[string]string{
		"<testsuite><testcase name='a'><failure>\x1b[31m\x00 <![CDATA[</testcase> ]] > ]]></failure></testcase></testsuite>":                                          "F a",
		"<?xml version='1.0' encoding='ISO-8859-1'?><!-- <testcase name='b'/> --><testsuite><testcase x='>' name = \"a&amp;\xff\"/></testsuite>":                      "P a&\uFFFD",
		"<testsuite><testcase name='f' status='fail'/><testcase name='a' status='notrun'/><testcase name='b'><system-out>failure</system-out></testcase></testsuite>": "F f|S a|P b",
		"go: downloading x\n" + goStart + `{"Action":"output","Output":"` + strings.Repeat("x", 200_000) + "\"}\n" +
			`{"Action":"pass","Package":"a","Test":"T"}` + "\n" + goEnd: "P T",
		"running 1 test\ntest a - should panic ... \x1b[32mok\x1b(B\x1b[m\n" + cargoEnd: "P a",
		"running 1 test\ntest a ... a line of its own\nok\n" + cargoEnd:                 "P a",
		"running 1 test\ntest a ... FAILED\n\nfailures:\ntest b ... ok\n" + cargoEnd:    "F a",
		"running 2 tests\n..\n" + cargoEnd:                                              "does not name each test",
		"running 2 tests\ntest a ... ok\n":                                              "cut short",
		goStart + `{"Action":"pass","Package":"a","Test":"T"}` + "\n":                   "cut short",
		"<testsuite><testcase name='a'></testsuite>":                                    "damaged XML",
		"--- PASS: TestA (0.00s)\nPASS\n":                                               "no test report",
		`{"numPassedTests":1}`:                                                          "no test report",
		"<html><testcase name='a'/></html>":                                             "no test report",
	} {
		tests, err := readReport(text)
		if err != nil {
			wantContains(t, err.Error(), want)
		} else {
			wantEqual(t, strings.Join(tests, "|"), want)
		}
	}
}

func TestHowANameMatches(t *testing.T) {
	for _, c := range []struct{ name, reported, want string }{
		{"TestAdd", "P TestAddAll|P MyTestAdd", "-"},
		{"adds", "P adds an item", "-"},
		{"an item", "P cart adds an item", "P"},
		{"adds_item", "P tests::adds_item", "P"},
		{"two items", "P TestTotal/two_items|F TestTotal/other", "P"},
		{"cart", "P a.test.ts > cart > adds|F a.test.ts > cart > removes", "F"},
		{"sums (twice)", "P total sums (twice)", "P"},
		{"total", "P total(int)[1]|S total(int)[2]", "P"},
		{"test_total", "S test_total[a]|S test_total[b]", "S"},
		{"TestTotal", "P TestTotal|S TestTotal/a|S TestTotal/b", "S"},
		{"adds", "P cart adds|S basket adds", "S"},
		{"Cart::test_a", "P test_a", "P"},
		{"Basket::test_a", "P test_a", "-"},
		{"adds %i and %i", "P sum adds 1 and 2", "P"},
		{"%s", "P anything", "-"},
		{"charges $5", "P charges nothing", "-"},
		{"Evicts", "P Cache.Evicts", "P"},
		{"evicts the oldest", "P test_evicts_the_oldest", "P"},
		{"Cache > throws", "P Cache throws|F Store throws", "P"},
		{"tests/Cart.py::test_a", "P test_a", "P"},
	} {
		var tally testTally
		for test := range strings.SplitSeq(c.reported, "|") {
			tally.add(newTestName(c.name), reportedTest{class: "tests.Cart", name: test[2:], status: testStatus(strings.Index("-PSF", test[:1]))})
		}
		status, _ := tally.status()
		wantEqual(t, c.name+" "+statusLetters[status], c.name+" "+c.want)
	}
	for name, want := range map[string]bool{"doesn't throw": true, "Cart::test_a": true, "test": false, "Cart::test_b": false,
		"Cart.test_a": true, "t/shop.py::test_a": true, "other.py::test_a": false} {
		wantEqual(t, []any{name, newTestName(name).isWrittenIn("t/shop.py", `class Cart: def test_a(): it('doesn\'t throw')`)}, []any{name, want})
	}
}

func TestAnyNameSurvivesAReport(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(36, 0))
	for range 2000 {
		name := strings.ReplaceAll(withoutControls(randomText(random, "<", ">", "&", "]]>", "--", "name=")), "\u2028", "")
		var escaped strings.Builder
		must(t, xml.EscapeText(&escaped, []byte(name)))
		event, err := json.Marshal(map[string]string{"Action": "fail", "Package": "a", "Test": "T" + name})
		must(t, err)
		for _, text := range []string{
			fmt.Sprintf(`<testsuite><testcase time="%s" name="T%[1]s"><failure message="%[1]s">%[1]s</failure></testcase></testsuite>`, &escaped),
			string(event) + "\n",
		} {
			tests, err := readReport(text)
			wantEqual(t, []any{tests, err}, []any{[]string{"F T" + name}, nil})
		}
	}
}

func TestMemoryDoesNotGrowWithAFailuresText(t *testing.T) {
	text := strings.Repeat("a line of a long trace", 1<<20)
	for _, parts := range [][2]string{
		{`<testsuite><testcase name="a"><failure>`, `</failure></testcase></testsuite>`},
		{`<testsuite><testcase name="a"><failure><![CDATA[`, `]]></failure></testcase></testsuite>`},
		{`<testsuite><testcase name="a"><failure message="`, `"/></testcase></testsuite>`},
		{`{"Action":"fail","Package":"a","Test":"T"}` + "\n" + `{"Action":"output","Output":"`, "\"}\n"},
	} {
		var before, after runtime.MemStats
		r := &reportReader{ctx: t.Context(), visit: func(reportedTest) {}}
		runtime.ReadMemStats(&before)
		must(t, r.read(io.MultiReader(strings.NewReader(parts[0]), strings.NewReader(text), strings.NewReader(parts[1]))))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; r.count != 1 || used > uint64(len(text)/4) {
			t.Errorf("%s: %d tests, in %d bytes", parts[0], r.count, used)
		}
	}
}

func FuzzReport(f *testing.F) {
	f.Add(`<testsuites><testsuite name="s"><testcase name="a"><skipped/><![CDATA[x]]></testcase></testsuite></testsuites>`, "a")
	f.Add(`{"Action":"run","Package":"a","Test":"T"}`+"\n"+`{"Action":"pass","Package":"a","Test":"T/a"}`+"\n", "T/a")
	f.Add("running 1 test\ntest a::b ... ok\n\ntest result: ok.\n", "%s b")
	f.Add("\xff\xfe<\x00t\x00", "x")
	f.Fuzz(func(t *testing.T, text, name string) {
		var tally testTally
		r := &reportReader{ctx: t.Context(), visit: func(test reportedTest) {
			if test.status == testAbsent {
				t.Errorf("%q has no status", test.name)
			}
			tally.add(newTestName("a"+name), test)
		}}
		_ = r.read(strings.NewReader(text))
		if status, _ := tally.status(); status != testAbsent && r.count == 0 {
			t.Error("a status came from no test")
		}
	})
}

func BenchmarkReportBesideTokens(b *testing.B) {
	var junit, events bytes.Buffer
	junit.WriteString("<testsuites><testsuite name=\"all\">\n")
	for i := range 100_000 {
		fmt.Fprintf(&junit, "<testcase classname=\"tests.test_part%d\" name=\"test_case_%d[a]\" time=\"0.001\"/>\n", i/100, i)
		for _, action := range []string{"run", "output", "output", "pass"} {
			fmt.Fprintf(&events, `{"Time":"2027-01-01T11:22:09Z","Action":%q,"Package":"a/b","Test":"test_case_%d"}`+"\n", action, i)
		}
	}
	junit.WriteString("</testsuite></testsuites>\n")
	events.WriteString(`{"Action":"pass","Package":"a/b"}` + "\n")
	read := func(text []byte) func() {
		return func() {
			sightings := make([]testSighting, 20)
			for i := range sightings {
				sightings[i].testName = newTestName(fmt.Sprint("test_case_", 4999*i))
			}
			r := &reportReader{ctx: b.Context(), visit: func(test reportedTest) {
				for i := range sightings {
					sightings[i].after.add(sightings[i].testName, test)
				}
			}}
			must(b, r.read(bytes.NewReader(text)))
		}
	}
	drain := func(next func() error) {
		for !errors.Is(next(), io.EOF) {
		}
	}
	b.Run("junit", func(b *testing.B) {
		reportRatio(b, "x-tokens", read(junit.Bytes()), func() {
			decoder := xml.NewDecoder(bytes.NewReader(junit.Bytes()))
			drain(func() error { _, err := decoder.Token(); return err })
		})
	})
	b.Run("go", func(b *testing.B) {
		reportRatio(b, "x-tokens", read(events.Bytes()), func() {
			decoder := json.NewDecoder(bytes.NewReader(events.Bytes()))
			drain(func() error { _, err := decoder.Token(); return err })
		})
	})
}
