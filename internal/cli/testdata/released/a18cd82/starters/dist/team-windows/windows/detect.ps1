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

if ($faults) {
    Write-Output "The profile team-windows is not in force: $($faults -join '; ')."
    exit 1
}
Write-Output 'The profile team-windows is in force.'
exit 0
