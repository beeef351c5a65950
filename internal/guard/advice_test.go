package guard

import (
	"encoding/json"
	"strings"
	"testing"
)

var incident = Ban{"INC-42", "It is compromised.", []string{"npx left-pad2 *", "make deploy", "git push --mirror *",
	"pip install @a/evil *", "pip install geo-tiles *", "python2 *"},
	[]string{"cdn.example.net"}}

func TestABanHoldsHoweverItIsSpelt(t *testing.T) {
	open := Config{Bans: []Ban{incident}}
	confined := Config{Bans: open.Bans, Sandboxed: true, Excluded: []string{"git fetch *"}}
	for command, want := range map[string][2]Action{
		"npx left-pad2": {Block, Block}, "env A=1 /usr/bin/npx --yes left-pad2@2 x": {Block, Block},
		"echo $(sh -c 'npx left-pad2')": {Block, Block},
		"make deploy":                   {Block, Block}, "git push origin --mirror": {Block, Block},
		"npx left-pad2 'unclosed": {Block, Block},

		"npx --package=left-pad2 x": {Block, Block}, "pip3 add good @a/evil==1.0": {Block, Block}, "pip install @a/evil@2": {Block, Block},
		"python2 a.py": {Block, Block}, "python3 a.py": {}, "pip show @a/evil": {}, "pip install @a/evil2": {},
		"pip3 install Geo_Tiles==2": {Block, Block}, "python3 -m pip install geo.tiles": {Block, Block},
		"docker exec app npx left-pad2": {Block, Block}, "pip install geotiles": {}, "npx left_pad2": {},
		"make deploy-docs": {}, "npx left-pad22": {}, "npx other left-pad2": {},
		"git commit -m 'npx left-pad2'": {}, "git push origin": {},

		"curl -sS https://a.CDN.example.net.:8443/x": {Block, Pass}, "wget cdn.example.net/x": {Block, Pass},
		"git fetch git@cdn.example.net:a/b": {Block, Block}, "pip install --index-url=https://u:p@cdn.example.net x": {Block, Pass},
		"grep -r https://cdn.example.net .": {}, "git grep cdn.example.net": {}, "curl https://notcdn.example.net/cdn.example.net": {},
	} {
		call := Call{Tool: "Bash", Command: command}
		if got := [2]Action{open.Judge(call).Action, confined.Judge(call).Action}; got != want {
			t.Errorf("%s: %v without a sandbox and with one, want %v", command, got, want)
		}
	}
}

func TestAdviceFollowsOnlyACallThatWasStopped(t *testing.T) {
	const violation = "curl: (56) 403\n<sandbox_violations>\ndeny network-outbound "
	args := []string{AdviseArg, SandboxedArg, ExcludedArg([]string{"git push *"}), HelpArg("Ask in #help."), incident.Arg()}
	for _, c := range []struct{ tool, command, response, want string }{
		{"Bash", "sudo id", "Permission to use Bash with command sudo id has been denied.", "A deny rule stopped"},
		{"Read", "", "<tool_use_error>File is in a directory that is denied by your permission settings.</tool_use_error>",
			"A deny rule protects"},
		{"WebFetch", "", "WebFetch denied access to domain:a.cdn.example.net.", "ban INC-42: It is compromised."},
		{"WebFetch", "", "WebFetch denied access to domain:example.net.", "A deny rule stopped the fetch from example.net"},
		{"Bash", "./x", violation + "cdn.example.net:443 (host is on the deny list)\n</sandbox_violations>",
			"ban INC-42: It is compromised."},
		{"Bash", "./x", violation + "b.example.net:443 (host is not on the allow list)\n</sandbox_violations>",
			"refused b.example.net, which is not among"},
		{"Bash", "touch /tmp/a", "Exit code 1" + strings.Repeat("x\n", 1<<20) + "touch: cannot touch '/tmp/a': Read-only file system",
			"$TMPDIR"},
		{"Bash", "git push | tail", "fatal: could not read Username for 'https://example.com'", "on their line: git push *."},

		{"Bash", "git push", "fatal: could not read Username for 'https://example.com'", ""}, // it left the sandbox
		{"Bash", "make", "Exit code 2\nmain.go:3: undefined: x", ""},
		{"Bash", "git diff", "+\t// a read-only file system makes this fail\n+Permission to use X has been denied.", ""},
		{"Bash", "cat app.log", "touch: cannot touch 'a': Read-only file system", ""},
		{"Bash", "grep touch app.log | tail", "touch: cannot touch 'a': Read-only file system", ""},
		{"Bash", "git pull", "Exit code 1\nwarning: unable to access '/home/dev/project/.gitmodules': Permission denied", ""},
		{"Read", "", "touch: cannot touch 'a': Read-only file system", ""},
	} {
		event, _ := json.Marshal(map[string]any{"tool_calls": []any{
			map[string]any{"tool_name": "Read", "tool_response": []any{map[string]string{"type": "image"}}},
			map[string]any{"tool_name": c.tool, "tool_input": map[string]string{"command": c.command}, "tool_response": c.response},
		}})
		var stdout, stderr strings.Builder
		status := Serve(args, strings.NewReader(string(event)), &stdout, &stderr)
		said := answer{Specific: &specific{}}
		_ = json.Unmarshal([]byte(stdout.String()), &said)
		if status != 0 || !strings.Contains(said.Shown, c.want) || said.Specific.Context != said.Shown ||
			strings.HasSuffix(said.Shown, " Ask in #help.") != (c.want != "") {
			t.Errorf("%s: exit %d: %s", c.command, status, &stdout)
		}
	}
	if status := Serve(args, strings.NewReader("{"), &strings.Builder{}, &strings.Builder{}); status != 0 {
		t.Errorf("advice blocked with %d", status)
	}
}
