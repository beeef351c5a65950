package verify

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

// ask runs a program for a short while, and returns what it prints.
func ask(ctx context.Context, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	return cmd.Output()
}

// AskVersion runs a client with --version. The caller must trust the program.
func AskVersion(ctx context.Context, program string) (string, error) {
	answer, err := ask(ctx, program, "--version")
	if err != nil {
		return "", err
	}
	if version := lists.Find(strings.Fields(string(answer)), catalog.IsVersion); version != "" {
		return version, nil
	}
	return "", errors.New("--version printed no version")
}

// wslRegistryTool is how the client reads the registry from WSL. Only an administrator of Windows can replace it.
const wslRegistryTool = "/mnt/c/Windows/System32/reg.exe"

// RegistryFromWSL returns the policy under HKLM, which is empty if there is none, or nil if the tool cannot say.
func RegistryFromWSL(ctx context.Context) *text.File { return queryRegistry(ctx, wslRegistryTool) }

func queryRegistry(ctx context.Context, tool string) *text.File {
	policy := &text.File{Path: `HKLM\` + catalog.RegistryKey}
	answer, err := ask(ctx, tool, "query", policy.Path, "/v", "Settings")
	if value := regexp.MustCompile(`(?is)\sSettings\s+REG_(?:EXPAND_)?SZ\s(.*)`).FindSubmatch(answer); err == nil && value != nil {
		policy.Data = value[1]
	} else if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // 1 says that the key or value is not there
		return nil
	}
	return policy
}
