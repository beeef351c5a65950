// Starts `ccfleet lsp`. The server decides which HCL and JSON files are its own.
const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const policies = [{ scheme: "file", pattern: "**/*.hcl" }, { scheme: "untitled", language: "hcl" }];
const settings = [{ scheme: "file", language: "json" }, { scheme: "file", language: "jsonc" }];

let client;

exports.activate = async () => {
  // Windows looks for a program in the working directory first, so that must not be the workspace.
  const command = vscode.workspace.getConfiguration("ccfleet").get("path");
  const server = { command, args: ["lsp"], options: { cwd: os.homedir() } };
  client = new LanguageClient("ccfleet", server, { documentSelector: [...policies, ...settings] });
  await client.start();

  // A second formatter for JSON would have the editor ask which one to use.
  const formatting = client.getFeature("textDocument/formatting");
  formatting.clear();
  formatting.register({ id: "policies", registerOptions: { documentSelector: policies } });
};

exports.deactivate = () => client?.stop();
