# Written by ccfleet for the profile team-windows. Installs its policy, and the guard first if the policy needs it.
# Run it as SYSTEM or as an administrator. Exit status: 0 installed, 1 not.
param(
    # The guard for this machine's processor. By default, a ccfleet-guard.exe beside this script.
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

$ProgramFiles = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($ProgramFiles)
$directory = Join-Path $ProgramFiles 'ClaudeCode'
$settingsPath = Join-Path $directory 'managed-settings.json'
$mcpPath = Join-Path $directory 'managed-mcp.json'
$guardPath = Join-Path (Join-Path $ProgramFiles 'ccfleet') 'ccfleet-guard.exe'
$receiptPath = Join-Path $directory '.ccfleet-installed' # names what ccfleet put here; nothing else is ever removed
$registryKey = 'HKLM:\SOFTWARE\Policies\ClaudeCode'

$needsGuard = $true
$settingsSha256 = '9beac8c9e36dd586327c603184281c5054abeaef9f1a7ad90af72fb058356476'
$mcpSha256 = ''
$registrySha256 = '60579ebe5fdd8a6a55f3de85f8782edd748098eec83505dc9535efee9c0d8680'

function Get-Sha256([byte[]]$Bytes) {
    [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($Bytes)).Replace('-', '')
}

function Test-Content([string]$Path, [string]$Sha256) {
    [IO.File]::Exists($Path) -and (Get-Sha256 ([IO.File]::ReadAllBytes($Path))) -eq $Sha256
}

function Get-Recorded {
    if ([IO.File]::Exists($receiptPath)) { [IO.File]::ReadAllLines($receiptPath) }
}

function Test-Recorded([string]$Path) { @(Get-Recorded) -contains [IO.Path]::GetFileName($Path) }

# The client uses a policy in the registry instead of the file. Returns 'none', 'same' or 'other'.
function Compare-Registry {
    $value = [string](Get-ItemProperty -LiteralPath $registryKey -ErrorAction SilentlyContinue).Settings
    if ($value -match '^\s*(\{\s*\})?\s*$') { return 'none' }
    if ((Get-Sha256 ([Text.Encoding]::UTF8.GetBytes($value))) -eq $registrySha256) { 'same' } else { 'other' }
}

$settings = @'
{
  "allowManagedHooksOnly": true,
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
  "cleanupPeriodDays": 30,
  "hooks": {
    "PreToolUse": [
      {
        "hooks": [
          {
            "args": [
              "--block=force-push",
              "--block=fork-bomb",
              "--block=format-disk",
              "--block=git-discard",
              "--block=infra-destroy",
              "--block=pipe-to-shell",
              "--block=raw-disk-write",
              "--block=recursive-delete",
              "--block=shred",
              "--block=sudo"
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
  "permissions": {
    "ask": [
      "Bash(git push *)",
      "PowerShell(git push *)",
      "Bash(git -C * push*)",
      "PowerShell(git -C * push*)",
      "Bash(gh pr create *)",
      "PowerShell(gh pr create *)",
      "Bash(glab mr create *)",
      "PowerShell(glab mr create *)"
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
  "requiredMinimumVersion": "2.1.345"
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
        if ($Path -ne $guardPath -and [IO.File]::Exists($Path)) { [IO.File]::Copy($Path, "$Path.before-ccfleet", $true) }
        Set-Recorded (@(Get-Recorded) + [IO.Path]::GetFileName($Path))
    }
    Set-Atomically $Path $Bytes
}

$settingsBytes = ConvertTo-Bytes $settings $settingsSha256
if ($mcpSha256) { $mcpBytes = ConvertTo-Bytes $mcp $mcpSha256 }

if ($needsGuard) {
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

if ($mcpSha256) { Install-File $mcpPath $mcpBytes }
if (-not $FilesOnly) { Install-File $settingsPath $settingsBytes }

# A guard that this build does not need stays, since a running client may still call it.
if (-not $mcpSha256 -and (Test-Recorded $mcpPath)) {
    [IO.File]::Delete($mcpPath)
    Set-Recorded (@(Get-Recorded) -ne 'managed-mcp.json')
}

if ($FilesOnly) {
    Write-Output 'Ready for the registry policy of team-windows.'
    exit 0
}
if ((Compare-Registry) -eq 'other') {
    throw "The files are installed, but another policy in $registryKey hides them. Remove its Settings value, or import this build's .reg file."
}
Write-Output 'Installed the profile team-windows.'
exit 0
