package main

import (
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestToolQuestionShapes(t *testing.T) {
	one := []agentQuestion{{Question: "Why?"}}
	for input, want := range map[string][]agentQuestion{
		`{"questions":["Why?", "", 3]}`: one,
		`{"questions":"Why?"}`:          one,
		`{"question":"Why?"}`:           one,
		`{"questions":[{"question":"Why?","header":7,"multiSelect":true,"options":["a",{"label":"b","description":"c"},{}]}]}`: {
			{Question: "Why?", MultiSelect: true, Options: []agentOption{{Label: "a"}, {Label: "b", Description: "c"}}},
		},
		`null`: {},
	} {
		wantEqual(t, parseToolQuestions([]byte(input)), want)
	}
}

type discardedInput struct{ io.Writer }

func (discardedInput) Close() error { return nil }

// readStream runs one turn over a stream, with no process behind it.
func readStream(stream io.Reader) (*hostedAgent, agentReply, error) {
	output, end := io.Pipe()
	end.Close()
	ended := &child{input: discardedInput{Writer: io.Discard}, output: output, done: make(chan struct{})}
	close(ended.done)
	a := &hostedAgent{claude: claudeStream{child: ended, cancel: func() {}, silence: time.NewTimer(time.Hour), lines: newLineScanner(stream)}}
	turn := claudeTurn{agent: a, text: newAgentOutput(), display: agentDisplay{text: io.Discard, stderr: io.Discard, activity: func(string) {}}}
	reply, err := turn.read(context.Background())
	return a, reply, err
}

func TestStreamLinePastTheLimit(t *testing.T) {
	t.Parallel()
	_, _, err := readStream(strings.NewReader(strings.Repeat("x", maxStreamLine+1)))
	wantEqual(t, err, errLongLine)
}

func TestClaudeReplyThatWasCut(t *testing.T) {
	for event, want := range map[string]bool{
		`{"type":"result","subtype":"success","stop_reason":"max_tokens"}`:                     true,
		`{"type":"assistant","message":{"stop_reason":"max_tokens"}}`:                          true,
		`{"type":"stream_event","event":{"delta":{"stop_reason":"max_tokens"}}}`:               true,
		`{"type":"assistant","parent_tool_use_id":"t","message":{"stop_reason":"max_tokens"}}`: false,
		`{"type":"assistant","message":{"stop_reason":null}}`:                                  false,
	} {
		_, reply, err := readStream(strings.NewReader(event + "\n" + `{"type":"result","stop_reason":"end_turn"}`))
		wantEqual(t, []any{event, reply.cut, err}, []any{event, want, nil})
	}
}

func checkStream(t *testing.T, stream string) {
	a, reply, _ := readStream(strings.NewReader(stream))
	if a.session != "" && !isSessionID(a.session) {
		t.Fatalf("%q gave the session id %q", stream, a.session)
	}
	for _, q := range reply.questions {
		if strings.TrimSpace(q.Question) == "" {
			t.Fatalf("%q gave an empty question", stream)
		}
	}
	readCodexEvent([]byte(stream))
	readOpencodeEvent([]byte(stream))
}

var sampleStream = claudeAsksAndExits(twoQuestions).Stdout + controlRequest("Bash", "{}") + claudeResult("text") + controlRequest(askTool, twoQuestions)

func TestDamagedStreams(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 4))
	for range 2000 {
		at := random.IntN(len(sampleStream))
		checkStream(t, sampleStream[:at]+randomText(random, "null", ",")+sampleStream[min(at+random.IntN(9), len(sampleStream)):])
	}
}

func FuzzClaudeStream(f *testing.F) {
	f.Add(sampleStream)
	f.Add(`{"type":"result","permission_denials":[{"tool_name":"AskUserQuestion","tool_input":{"questions":["a"]}}]}`)
	f.Fuzz(checkStream)
}

func TestEventsOfCodexAndOpencode(t *testing.T) {
	for line, want := range map[string]agentEvent{
		`{"type":"thread.started","thread_id":"T-1"}`:                           {session: "T-1"},
		`{"type":"item.completed","item":{"type":"agent_message","text":"Hi"}}`: {text: "Hi"},
		`{"type":"item.started","item":{"type":"agent_message","text":"H"}}`:    {},
		`{"type":"item.completed","item":{"type":"reasoning","text":"Hm"}}`:     {},
		`{"type":"error","message":"No key"}`:                                   {problem: "No key"},
	} {
		wantEqual(t, readCodexEvent([]byte(line)), want)
	}
	for line, want := range map[string]agentEvent{
		`{"type":"text","sessionID":"S-1","part":{"text":"Hi"}}`:                    {session: "S-1", text: "Hi"},
		`{"type":"reasoning","sessionID":"S-1","part":{"text":"Hm"}}`:               {session: "S-1"},
		`{"type":"error","error":{"message":"Failed"}}`:                             {problem: "Failed"},
		`{"type":"error","error":{"message":"Failed","data":{"message":"No key"}}}`: {problem: "No key"},
	} {
		wantEqual(t, readOpencodeEvent([]byte(line)), want)
	}
}
