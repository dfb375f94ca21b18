import * as vscode from "vscode";
import { UserError } from "../errors";
import { notify } from "../messages";
import { setUserSetting, textSetting } from "../settings";
import type { Keys } from "./keys";
import { NO_EDITOR_MODEL } from "./lend";

const title = "Configure Model";

const SOURCES = [
  { label: "The editor's language model", detail: "Such as GitHub Copilot's. Needs no key", api: undefined },
  { label: "An OpenAI-compatible endpoint", detail: "OpenAI, Ollama, llama.cpp or a gateway", api: "openai" },
  { label: "An Anthropic endpoint", detail: "Claude, through the Messages API", api: "anthropic" },
] as const;

const USUAL_URLS = { openai: "https://api.openai.com/v1", anthropic: "https://api.anthropic.com/v1" };

/** Walks the user through the model's settings. Nothing changes unless they answer every step. */
export async function configureModel(keys: Keys): Promise<void> {
  const source = await vscode.window.showQuickPick(SOURCES, {
    title,
    placeHolder: "What should generate code and answer the skills' model calls?",
  });
  const name = source && (source.api ? await chooseEndpoint(source.api, keys) : await chooseEditorModel());
  if (name) notify("Information", `Code Skills now uses ${name}.`);
}

export async function setKey(keys: Keys): Promise<void> {
  const key = await askKey("Set API Key");
  if (key) await keys.set(key);
}

async function chooseEditorModel(): Promise<string | undefined> {
  const models = await vscode.lm.selectChatModels();
  if (models.length === 0) throw new UserError(NO_EDITOR_MODEL);
  const items = models.map(({ id, name, vendor }) => ({ id, label: name, description: vendor }));
  const chosen = await vscode.window.showQuickPick(items, { title, placeHolder: "Which model?" });
  if (!chosen) return undefined;
  await setUserSetting("model.editorModel", chosen.id);
  await setUserSetting("model.editor", "always");
  return chosen.label;
}

async function chooseEndpoint(api: keyof typeof USUAL_URLS, keys: Keys): Promise<string | undefined> {
  const sameApi = (textSetting("model.api") || "openai") === api;
  const current = (key: string) => (sameApi ? textSetting(key) : "");
  const url = await vscode.window.showInputBox({
    title,
    prompt: "The endpoint's base URL",
    value: current("model.url") || USUAL_URLS[api],
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\//i.test(text.trim()) && URL.canParse(text)
        ? undefined
        : "Enter an http:// or https:// URL.",
  });
  if (url === undefined) return undefined;
  const name = await vscode.window.showInputBox({
    title,
    prompt: "The model's name",
    value: current("model.name"),
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "Enter the name that the endpoint knows it by."),
  });
  if (name === undefined) return undefined;
  const key = await askKey(title);
  if (key === undefined) return undefined;
  await setUserSetting("model.url", url.trim());
  await setUserSetting("model.name", name.trim());
  await setUserSetting("model.api", api);
  await setUserSetting("model.editor", undefined);
  if (key) await keys.set(key);
  return name.trim();
}

async function askKey(title: string): Promise<string | undefined> {
  const prompt = "The API key, which goes in secret storage. Leave it empty to keep the present one, or none";
  return (await vscode.window.showInputBox({ title, prompt, password: true, ignoreFocusOut: true }))?.trim();
}
