package catalog

import "github.com/ccfleet/ccfleet/internal/tree"

// The keys that code names, to write one, to point a finding at one or to compare one. To learn what a key does, ask a client.View.
const (
	KeyPermissions     = "permissions"
	KeyAllow           = "permissions.allow"
	KeyAsk             = "permissions.ask"
	KeyDeny            = "permissions.deny"
	KeyDirectories     = "permissions.additionalDirectories"
	KeyBlockReads      = "permissions.blockReadsOutsideWorkingDirectories"
	KeyBlockWrites     = "permissions.blockWritesOutsideWorkingDirectories"
	KeyRefusePrompts   = "permissions.denyInsteadOfPrompting"
	KeyDefaultMode     = "permissions.defaultMode"
	KeyBypassLock      = "permissions.disableBypassPermissionsMode"
	KeyAutoLock        = "permissions.disableAutoMode"
	KeyTopAutoLock     = "disableAutoMode"
	KeyAutoDuringPlan  = "useAutoModeDuringPlan"
	KeyAutoMode        = "autoMode"
	KeyHardDeny        = "autoMode.hard_deny"
	KeySoftDeny        = "autoMode.soft_deny"
	KeyAutoEnvironment = "autoMode.environment"
	KeyAutoAllow       = "autoMode.allow"

	KeySandbox          = "sandbox"
	KeySandboxEnabled   = "sandbox.enabled"
	KeySandboxPlatforms = "sandbox.enabledPlatforms"
	KeySandboxRequired  = "sandbox.failIfUnavailable"
	KeySandboxEscape    = "sandbox.allowUnsandboxedCommands"
	KeySandboxApproves  = "sandbox.autoAllowBashIfSandboxed"
	KeySandboxNests     = "sandbox.enableWeakerNestedSandbox"
	KeyExcludedCommands = "sandbox.excludedCommands"
	KeyFilesystem       = "sandbox.filesystem"
	KeyAllowPaths       = "sandbox.filesystem.allow"
	KeyAllowRead        = "sandbox.filesystem.allowRead"
	KeyAllowWrite       = "sandbox.filesystem.allowWrite"
	KeyDenyPaths        = "sandbox.filesystem.deny"
	KeyDenyRead         = "sandbox.filesystem.denyRead"
	KeyDenyWrite        = "sandbox.filesystem.denyWrite"
	KeyAllowedDomains   = "sandbox.network.allowedDomains"
	KeyAllowRequests    = "sandbox.network.allow"
	KeyDeniedDomains    = "sandbox.network.deniedDomains"
	KeyCredentialFiles  = "sandbox.credentials.files"
	KeyCredentialEnv    = "sandbox.credentials.envVars"

	KeyHooks      = "hooks"
	KeyPreToolUse = "hooks.PreToolUse"
	KeyOnFailure  = "hooks.*.hooks.onFailure"
	KeyHookURLs   = "allowedHttpHookUrls"
	KeyHooksOff   = "disableAllHooks"

	KeyAllowedServers = "allowedMcpServers"
	KeyDeniedServers  = "deniedMcpServers"
	KeyProjectServers = "enabledMcpjsonServers"
	KeyManagedServers = "managedMcpServers"

	KeyRulesLock   = "allowManagedPermissionRulesOnly"
	KeyHooksLock   = "allowManagedHooksOnly"
	KeyServersLock = "allowManagedMcpServersOnly"
	KeyPluginsOnly = "strictPluginOnlyCustomization"

	KeyPlugins            = "enabledPlugins"
	KeyMarketplaces       = "extraKnownMarketplaces"
	KeyMarketplacesOnly   = "strictKnownMarketplaces"
	KeyMarketplacesAlias  = "allowedMarketplaces"
	KeyMarketplacesDenied = "blockedMarketplaces"

	KeyModel          = "model"
	KeyModels         = "availableModels"
	KeyModelsDenied   = "deniedModels"
	KeyModelsEnforced = "enforceAvailableModels"

	KeyEnv            = "env"
	KeySkipFetchCheck = "skipWebFetchPreflight"
	KeyProviders      = "allowedProviders"
	KeyMinimumVersion = "requiredMinimumVersion"
	KeyMaximumVersion = "requiredMaximumVersion"
	KeyUpdateMinimum  = "minimumVersion"
	KeyPolicyHelper   = "policyHelper"
	KeyWSLInherits    = "wslInheritsWindowsSettings"
)

const (
	// Defaults is the entry that keeps the built-in rules of an autoMode list.
	Defaults = "$defaults"
	// Disable is the one value that switches a mode off.
	Disable = "disable"
)

// RulesKey returns the key of the deny, ask or allow list.
func RulesKey[List ~string](list List) string { return KeyPermissions + "." + string(list) }

// RulesIn returns a document's deny, ask or allow list as it is written.
func RulesIn[List ~string](settings *tree.Node, list List) *tree.Node {
	return settings.Get(KeyPermissions, string(list))
}

// EnvKey returns the key that sets a variable.
func EnvKey(variable string) string { return KeyEnv + "." + variable }

// ComparedKeys are the keys whose strings the client compares exactly with commands, paths, hosts or names.
// Rules, hooks and variables are checked elsewhere, and are not listed.
var ComparedKeys = []string{
	KeyDirectories, KeySandbox, KeyAllowedServers, KeyDeniedServers, KeyProjectServers, "disabledMcpjsonServers",
	KeyMarketplacesOnly, KeyMarketplacesDenied, KeyModel, KeyModels, KeyModelsDenied, KeyHookURLs,
}
