const vscode = require("vscode");

const MODEL = {
  id: "parrot-1",
  name: "Parrot",
  family: "parrot",
  version: "1",
  maxInputTokens: 8000,
  maxOutputTokens: 8000,
  capabilities: {},
};

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("parrot", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, messages, _options, progress) {
      progress.report(new vscode.LanguageModelTextPart("You said: "));
      progress.report(messages.at(-1).content[0]);
    },
  });
};
