# Written by ccfleet for the profile team-windows. Installs its policy, and first the programs and files that it needs.
# Run it as SYSTEM or as an administrator. Exit status: 0 installed, 1 not.
param(
    # The guard for this machine's processor, if the build has none. By default, a ccfleet-guard.exe beside this script.
    [string]$Guard = '',
    [string]$GuardSha256 = '',
    # Install only what the registry cannot carry, for a policy that arrives there.
    [switch]$FilesOnly,
    # ProgramW6432 is the 64-bit directory even in the 32-bit PowerShell that Intune starts by default.
    [string]$ProgramFiles = $(if ($env:ProgramW6432) { $env:ProgramW6432 } else { $env:ProgramFiles })
)
$ErrorActionPreference = 'Stop'
trap {
    [Console]::Error.WriteLine($_.Exception.Message)
    exit 1
}

$ProgramFiles = [IO.Path]::GetFullPath($ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($ProgramFiles))
$directory = Join-Path $ProgramFiles 'ClaudeCode'
$settingsPath = Join-Path $directory 'managed-settings.json'
$mcpPath = Join-Path $directory 'managed-mcp.json'
$guardPath = Join-Path (Join-Path $ProgramFiles 'ccfleet') 'ccfleet-guard.exe'
$cliPath = Join-Path (Join-Path $ProgramFiles 'ccfleet') 'ccfleet.exe'
$stampPath = Join-Path (Join-Path $ProgramFiles 'ccfleet') 'build.json'
$receiptPath = Join-Path $directory '.ccfleet-installed' # names what ccfleet put here; nothing else is ever removed
$registryKey = 'HKLM:\SOFTWARE\Policies\ClaudeCode'

$needsGuard = $true
$settingsSha256 = 'ae624d1e4bc78032d9e56a4f000639f7694f3fef0b666a06a61813836e9295d3'
$mcpSha256 = ''
$registrySha256 = '2607ecde7e24b9665dfa664359737ccaefcc6ec8dc85bc770f37efee0e288a43'
$stampSha256 = '5a58bb2f5e080c91a006a2b696729cdd462e19a232a1c34f54ea48771e8e2a3c'
$carried = ConvertFrom-Json @'
{
  "files": [],
  "programs": [
    {
      "path": "Program Files/ccfleet/ccfleet-guard.exe",
      "sha256": "37edbf0bf33937d3f14d3474ae39c11faccc9195b5f25fb481ba192faab74d91",
      "executable": true,
      "arch": "amd64"
    },
    {
      "path": "Program Files/ccfleet/ccfleet.exe",
      "sha256": "b0cc5597194137644299c5c2204d3ba90794da12b134d1f80a98282f4f2873f7",
      "executable": true,
      "arch": "amd64"
    }
  ]
}
'@

# The variables tell the machine's processor even to a 32-bit PowerShell. An ARM machine also runs programs for amd64.
$arch = if ("$env:PROCESSOR_ARCHITEW6432$env:PROCESSOR_ARCHITECTURE" -like 'ARM64*') { 'arm64' } else { 'amd64' }
$programs = @($carried.programs | Where-Object { $_.arch -eq $arch -or $_.arch -eq 'amd64' } | Sort-Object { $_.arch -ne $arch })

# Takes a path below the root, as the stamp and the receipt have it.
function Get-Place([string]$Path) { [IO.Path]::GetFullPath([IO.Path]::Combine($ProgramFiles, $Path.Substring('Program Files/'.Length))) }

function Get-Sha256([byte[]]$Bytes) {
    [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($Bytes)).Replace('-', '')
}

function Test-Content([string]$Path, [string]$Sha256) {
    [IO.File]::Exists($Path) -and (Get-Sha256 ([IO.File]::ReadAllBytes($Path))) -eq $Sha256
}

function Get-Recorded {
    if ([IO.File]::Exists($receiptPath)) { [IO.File]::ReadAllLines($receiptPath) }
}

# The receipt has the programs and the policy by name, and all else by its path below the root.
function Get-Entry([string]$Path) {
    if ($Path -in $settingsPath, $mcpPath, $guardPath, $cliPath) { return [IO.Path]::GetFileName($Path) }
    'Program Files/' + $Path.Substring($ProgramFiles.Length).Replace('\', '/').TrimStart('/')
}

function Test-Recorded([string]$Path) { @(Get-Recorded) -contains (Get-Entry $Path) }

function Get-RecordedFiles { Get-Recorded | Where-Object { $_ -match '^Program Files/(ClaudeCode|ccfleet/files)/' -and $_ -notmatch '/\.\./|\\' } }

# Removes a file, and the directories that it leaves empty.
function Remove-Installed([string]$Path) {
    if ([IO.File]::Exists($Path)) { [IO.File]::Delete($Path) }
    $parent = [IO.Path]::GetDirectoryName($Path)
    while ($parent.Length -gt $ProgramFiles.Length -and [IO.Directory]::Exists($parent) -and -not [IO.Directory]::GetFileSystemEntries($parent)) {
        [IO.Directory]::Delete($parent)
        $parent = [IO.Path]::GetDirectoryName($parent)
    }
}

# The client uses a policy in the registry instead of the file. Returns 'none', 'same' or 'other'.
function Compare-Registry {
    $value = [string](Get-ItemProperty -LiteralPath $registryKey -ErrorAction SilentlyContinue).Settings
    if ($value -match '^\s*(\{\s*\})?\s*$') { return 'none' }
    if ((Get-Sha256 ([Text.Encoding]::UTF8.GetBytes($value))) -eq $registrySha256) { 'same' } else { 'other' }
}

$settings = @'
{
  "allowManagedHooksOnly": true,
  "apiKeyHelper": "",
  "autoMode": {
    "environment": [
      "$defaults",
      "Source control: git.example.com/acme and the repositories under it"
    ],
    "hard_deny": [
      "$defaults",
      "Never send repository contents to outside review or paste services"
    ],
    "soft_deny": [
      "$defaults"
    ]
  },
  "awsAuthRefresh": "",
  "awsCredentialExport": "",
  "cleanupPeriodDays": 30,
  "customHeadersHelper": "",
  "disableSkillShellExecution": true,
  "env": {
    "BASH_ENV": "",
    "CLAUDE_CODE_PLUGIN_DIRS": "",
    "CLAUDE_CODE_SHELL": "",
    "CLAUDE_CODE_SHELL_PREFIX": "",
    "CLAUDE_ENV_FILE": "",
    "SHELLOPTS": ""
  },
  "gcpAuthRefresh": "",
  "hooks": {
    "PreToolUse": [
      {
        "hooks": [
          {
            "args": [
              "--block=force-push",
              "--block=fork-bomb",
              "--block=format-disk",
              "--block=infra-destroy",
              "--block=pipe-to-shell",
              "--block=raw-disk-write",
              "--block=recursive-delete",
              "--block=shred",
              "--block=sudo",
              "--ask=backup-destroy",
              "--ask=cloud-destroy",
              "--ask=cluster-destroy",
              "--ask=database-destroy",
              "--ask=git-discard",
              "--ask=remote-destroy",
              "--ask=volume-destroy"
            ],
            "command": "C:\\Program Files\\ccfleet\\ccfleet-guard.exe",
            "onFailure": "block",
            "timeout": 10,
            "type": "command"
          }
        ],
        "matcher": "Bash|PowerShell|Monitor"
      }
    ]
  },
  "otelHeadersHelper": "",
  "permissions": {
    "ask": [
      "Bash(git push *)",
      "PowerShell(git push *)",
      "Bash(gh pr create *)",
      "PowerShell(gh pr create *)",
      "Bash(glab mr create *)",
      "PowerShell(glab mr create *)",
      "Bash(git -C * push*)",
      "PowerShell(git -C * push*)"
    ],
    "defaultMode": "auto",
    "deny": [
      "Bash(sudo *)",
      "PowerShell(sudo *)",
      "Bash(terraform destroy *)",
      "PowerShell(terraform destroy *)",
      "Bash(runas *)",
      "PowerShell(runas *)",
      "PowerShell(Set-ExecutionPolicy *)",
      "Read(~/.ssh)",
      "Edit(~/.ssh)",
      "Read(~/.aws)",
      "Edit(~/.aws)",
      "Read(~/.azure)",
      "Edit(~/.azure)",
      "Read(~/.config/gcloud)",
      "Edit(~/.config/gcloud)",
      "Read(~/.config/gh)",
      "Edit(~/.config/gh)",
      "Read(~/.config/glab-cli)",
      "Edit(~/.config/glab-cli)",
      "Read(~/.gnupg)",
      "Edit(~/.gnupg)",
      "Read(~/.kube)",
      "Edit(~/.kube)",
      "Read(~/.docker/config.json)",
      "Edit(~/.docker/config.json)",
      "Read(~/.netrc)",
      "Edit(~/.netrc)",
      "Read(~/.npmrc)",
      "Edit(~/.npmrc)",
      "Read(~/.pypirc)",
      "Edit(~/.pypirc)",
      "Read(~/.git-credentials)",
      "Edit(~/.git-credentials)",
      "Read(.env)",
      "Edit(.env)",
      "Read(.env.local)",
      "Edit(.env.local)",
      "Read(.env.production)",
      "Edit(.env.production)",
      "Read(~/AppData/Roaming/gcloud)",
      "Edit(~/AppData/Roaming/gcloud)",
      "Read(~/AppData/Roaming/GitHub CLI)",
      "Edit(~/AppData/Roaming/GitHub CLI)",
      "Read(~/AppData/Roaming/gnupg)",
      "Edit(~/AppData/Roaming/gnupg)",
      "Read(~/_netrc)",
      "Edit(~/_netrc)"
    ],
    "disableBypassPermissionsMode": "disable"
  },
  "proxyAuthHelper": "",
  "requiredMinimumVersion": "2.1.345",
  "strictKnownMarketplaces": [],
  "strictPluginOnlyCustomization": [
    "mcp"
  ]
}
'@
$mcp = ''

function ConvertTo-Bytes([string]$Json, [string]$Sha256) {
    $bytes = [Text.Encoding]::UTF8.GetBytes($Json.Replace("`r`n", "`n") + "`n")
    if ((Get-Sha256 $bytes) -ne $Sha256) { throw 'This script was changed after it was compiled.' }
    , $bytes
}

# The client never sees half a file: the new one is written beside the old, and then takes its place.
function Set-Atomically([string]$Path, [byte[]]$Bytes) {
    if (Test-Content $Path (Get-Sha256 $Bytes)) { return }
    [void][IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    $staged = "$Path.$([Guid]::NewGuid()).tmp"
    try {
        [IO.File]::WriteAllBytes($staged, $Bytes)
        if ([IO.File]::Exists($Path)) { [IO.File]::Replace($staged, $Path, [NullString]::Value) } else { [IO.File]::Move($staged, $Path) }
    } finally {
        [IO.File]::Delete($staged)
    }
}

function Set-Recorded([string[]]$Names) {
    Set-Atomically $receiptPath ([Text.Encoding]::UTF8.GetBytes(($Names -join "`n") + "`n"))
}

function Install-File([string]$Path, [byte[]]$Bytes) {
    if (-not (Test-Recorded $Path)) {
        # Somebody else's file is kept, where the client does not read it.
        if ($Path.StartsWith($directory) -and [IO.File]::Exists($Path)) {
            $name = $Path.Substring($directory.Length + 1) -replace '[\\/]', '-'
            [IO.File]::Copy($Path, (Join-Path $directory "$name.before-ccfleet"), $true)
        }
        Set-Recorded (@(Get-Recorded) + (Get-Entry $Path))
    }
    Set-Atomically $Path $Bytes
}

function Uninstall-File([string]$Path) {
    if (-not (Test-Recorded $Path)) { return }
    Remove-Installed $Path
    Set-Recorded (@(Get-Recorded) -ne (Get-Entry $Path))
}

# Returns a file of the build from the first of those places, relative to this script, that has it with one of the digests.
function Read-Carried([string[]]$Places, [string[]]$Sha256) {
    foreach ($place in $Places) {
        $source = [IO.Path]::GetFullPath([IO.Path]::Combine($PSScriptRoot, $place))
        if (-not [IO.File]::Exists($source)) { continue }
        $bytes = [IO.File]::ReadAllBytes($source)
        if ((Get-Sha256 $bytes) -notin $Sha256) { throw "$source is not what ccfleet compiled for this machine." }
        return , $bytes
    }
    throw "$($Places[0]) is missing. Run this script from its place in the build, or from the folder that ccfleet package makes."
}

# All that the build carries is checked before anything is changed.
if ($carried.programs -and -not $programs) { throw "The build has no programs for windows-$arch." }
$first = [ordered]@{}
foreach ($program in $programs | Group-Object path) {
    $name = [IO.Path]::GetFileName($program.Name)
    $first[(Get-Place $program.Name)] = Read-Carried $name, "../../_programs/windows-$($program.Group[0].arch)/$name" $program.Group.sha256
}
foreach ($file in $carried.files) { $first[(Get-Place $file.path)] = Read-Carried "files/$($file.path)" $file.sha256 }
if ($stampSha256) { $stampBytes = Read-Carried 'build.json' $stampSha256 }
$settingsBytes = ConvertTo-Bytes $settings $settingsSha256
if ($mcpSha256) { $mcpBytes = ConvertTo-Bytes $mcp $mcpSha256 }

if ($needsGuard -and -not $first.Contains($guardPath)) {
    if (-not $Guard -and $PSScriptRoot -and [IO.File]::Exists((Join-Path $PSScriptRoot 'ccfleet-guard.exe'))) {
        $Guard = Join-Path $PSScriptRoot 'ccfleet-guard.exe'
    }
    $source = if ($Guard) { $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Guard) } else { $guardPath }
    if (-not [IO.File]::Exists($source) -or ([IO.FileInfo]$source).Length -eq 0) {
        throw "The policy needs the guard, and blocks every shell command without it. $source is missing or empty: name the binary with -Guard."
    }
    $guardBytes = [IO.File]::ReadAllBytes($source)
    if ($GuardSha256 -and (Get-Sha256 $guardBytes) -ne $GuardSha256) { throw "$source does not have the SHA-256 $GuardSha256." }
    if ($Guard) { Install-File $guardPath $guardBytes }
}

foreach ($path in $first.Keys) { Install-File $path $first[$path] }
if ($mcpSha256) { Install-File $mcpPath $mcpBytes }
if (-not $FilesOnly) { Install-File $settingsPath $settingsBytes }

# A guard that this build does not need stays, since a running client may still call it.
if (-not $mcpSha256) { Uninstall-File $mcpPath }
# So do an earlier build's scripts, while its policy is still in the registry.
$earlierRegistry = (Compare-Registry) -eq 'other'
foreach ($file in @(Get-RecordedFiles)) {
    $path = Get-Place $file
    if (-not $first.Contains($path) -and ($path.StartsWith($directory) -or -not $earlierRegistry)) { Uninstall-File $path }
}
if ($stampSha256) { Install-File $stampPath $stampBytes } else { Uninstall-File $stampPath }

if ($FilesOnly) {
    Write-Output 'Ready for the registry policy of team-windows.'
    exit 0
}
if ($earlierRegistry) {
    throw "The files are installed, but another policy in $registryKey hides them. Remove its Settings value, or import this build's .reg file."
}
Write-Output 'Installed the profile team-windows.'
exit 0
