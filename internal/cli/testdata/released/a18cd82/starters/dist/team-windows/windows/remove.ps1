# Written by ccfleet for the profile team-windows. Removes the files that any build's install.ps1 put here,
# and the registry value if it is this build's. Exit status: 0 removed, 1 not.
param(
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

# The policy goes first: without its guard it would block every shell command.
$registry = Compare-Registry
if ($registry -eq 'same') { Remove-ItemProperty -LiteralPath $registryKey -Name Settings }
foreach ($path in $settingsPath, $mcpPath) {
    if ((Test-Recorded $path) -and [IO.File]::Exists($path)) { [IO.File]::Delete($path) }
}
if ($registry -eq 'other') { throw "Another policy remains in $registryKey. It may need the guard, which therefore stays." }
if ((Test-Recorded $guardPath) -and [IO.File]::Exists($guardPath)) { [IO.File]::Delete($guardPath) }
if ([IO.File]::Exists($receiptPath)) { [IO.File]::Delete($receiptPath) }

Write-Output 'Removed the policy that ccfleet installed.'
exit 0
