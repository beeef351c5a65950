package verify

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

// AskVersion runs a client with --version. The caller must trust the program.
func AskVersion(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, program, "--version")
	ask.WaitDelay = time.Second
	answer, err := ask.Output()
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(answer))
	if i := slices.IndexFunc(words, catalog.IsVersion); i >= 0 {
		return words[i], nil
	}
	return "", errors.New("--version printed no version")
}

// wslRegistryTool is how the client reads the registry from WSL. Only an administrator of Windows can replace it.
const wslRegistryTool = "/mnt/c/Windows/System32/reg.exe"

// RegistryFromWSL returns the policy under HKLM, which is empty if there is none, or nil if the tool cannot say.
func RegistryFromWSL(ctx context.Context) *text.File { return queryRegistry(ctx, wslRegistryTool) }

func queryRegistry(ctx context.Context, tool string) *text.File {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	policy := &text.File{Path: `HKLM\` + catalog.RegistryKey}
	query := exec.CommandContext(ctx, tool, "query", policy.Path, "/v", "Settings")
	query.WaitDelay = time.Second
	answer, err := query.Output()
	if value := regexp.MustCompile(`(?is)\sSettings\s+REG_(?:EXPAND_)?SZ\s(.*)`).FindSubmatch(answer); err == nil && value != nil {
		policy.Data = value[1]
	} else if query.ProcessState.ExitCode() != 1 { // the tool's status for a key or value that is not there
		return nil
	}
	return policy
}
