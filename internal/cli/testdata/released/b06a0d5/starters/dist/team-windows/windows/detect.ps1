# Written by ccfleet for the profile team-windows. Says whether this build is in force, and changes nothing.
# It prints one line. Exit status: 0 in force, 1 not.
param(
    [string]$GuardSha256 = '',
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

$faults = @()
$registry = Compare-Registry
if ($registry -eq 'other') { $faults += 'the registry holds another policy' }
if ($registry -eq 'none' -and -not (Test-Content $settingsPath $settingsSha256)) { $faults += 'managed-settings.json is missing or altered' }
$dropIns = Join-Path $directory 'managed-settings.d'
if ([IO.Directory]::Exists($dropIns)) {
    $faults += @([IO.Directory]::GetFiles($dropIns) | ForEach-Object { [IO.Path]::GetFileName($_) } |
        Where-Object { $_ -cmatch '^[^.].*\.json$' } | ForEach-Object { "the drop-in $_ is not part of the build" })
}
if ($mcpSha256 -and -not (Test-Content $mcpPath $mcpSha256)) { $faults += 'managed-mcp.json is missing or altered' }
if (-not $mcpSha256 -and [IO.File]::Exists($mcpPath)) { $faults += 'managed-mcp.json is not part of the build' }
if ($needsGuard -and (-not [IO.File]::Exists($guardPath) -or ([IO.FileInfo]$guardPath).Length -eq 0)) {
    $faults += 'the guard is missing'
} elseif ($needsGuard -and $GuardSha256 -and -not (Test-Content $guardPath $GuardSha256)) {
    $faults += 'the guard is altered'
}
foreach ($program in $programs | Group-Object path) {
    if (-not ($program.Group | Where-Object { Test-Content (Get-Place $_.path) $_.sha256 })) {
        $faults += "$([IO.Path]::GetFileName($program.Name)) is missing or altered"
    }
}
foreach ($file in $carried.files) {
    if (-not (Test-Content (Get-Place $file.path) $file.sha256)) { $faults += "$($file.path) is missing or altered" }
}
if ($stampSha256 -and -not (Test-Content $stampPath $stampSha256)) { $faults += 'the stamp is missing or of another build' }

if ($faults) {
    Write-Output "The profile team-windows is not in force: $($faults -join '; ')."
    exit 1
}
Write-Output 'The profile team-windows is in force.'
exit 0
