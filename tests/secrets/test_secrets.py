"""No secret enters a prompt, an example or a report."""

import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cskill.llm.configuration import configured_model, no_model_advice
from cskill.secrets.finder import Secrets
from cskill.settings.user import UserSettings
from tests.codegen.projects import GOOD, Project, fenced
from tests.support.workspaces import write_files
from tests.testing.support import example

LOCAL = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    "text",
    [
        "const apiKey = process.env.API_KEY || 'sk-FAKEfallback0000000001';",
        "const apiKey = process.env.OTHER ?? 'FAKEwords';",
        "connect(process.env['DB_PASSWORD'] || 'FAKEwords')",
        'token = os.environ.get("X") or "FAKEwords"',
        'os.getenv("API_TOKEN", "FAKE123")',
        'api_key: str = "FAKEwords"',
        "export const password   = 'FAKEaligned';",
        "const secret = 'FAKE_SUPER_SECRET';",
        "const clientSecret =\n    'FAKEwrapped';",
        "config['password'] = `FAKEwords`",
        "if (token === 'FAKEwords')",
        "const STRIPE_KEY = 'FAKE1234';",
        "{ stripeKey: 'FAKE1234', dbPass: 'FAKE1234' }",
        "{ 'x-api-key': 'FAKEwords' }",
        json.dumps(json.dumps({"password": "FAKEwords"})),
        "postgres://admin:FAKEpassword@db.example/app redis://:FAKEwords@host",
        "{ Authorization: 'Bearer FAKEbearer00000003' } and Basic FAKEdXNlcjpwYXNz",
        "GET /a?access_token=FAKE123&b=1",
        "password: FAKE123",
        "ghp_FAKEfakeFAKEfakeFAKEfake0002 https://hooks.slack.com/services/T000/B000/FAKEfakeFAKEfake",
        "-----BEGIN RSA PRIVATE KEY-----\nFAKEfakeFAKE\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\\nFAKEfakeFAKE\\nFAKEfakeFAKE… (shortened)",
    ],
)
def test_a_secret_is_known_by_its_form(text):
    assert "FAKE" not in Secrets(()).hidden(text)


@pytest.mark.parametrize(
    "text",
    [
        "const token = parts[0].trim(); const secret = sha256(input);",
        "const apiKey = process.env.API_KEY;",
        "{ Authorization: `Bearer ${token}`, credentials: 'include' } // Bearer authentication",
        "`postgres://${user}:${password}@host`",
        "const SORT_KEY = 'created'; { key: 'orderId', max_tokens: 100000, token: 'string' }",
        "required: ['password', 'username'], apiKey: 'OPENAI_API_KEY', author: 'Ada2000'",
        """log("password: " + hidden + "\\n", 'token: ', shown, '')""",
        "password = <secret>, token: '<secret-1>'",
        "http://localhost:8080/users/ada@example.com",
    ],
)
def test_ordinary_code_is_left_readable(text):
    assert Secrets(()).hidden(text) == text


@given(st.text(min_size=6), st.text(), st.sampled_from([str, json.dumps, repr, lambda it: quote(it, "")]))
def test_a_known_value_is_hidden_however_it_is_spelt(rest, around, spell):
    hidden = Secrets([f"FAKE{rest}"]).hidden(around + spell(f"FAKE{rest}") + around)
    assert "FAKE" not in hidden


def test_a_known_value_that_was_cut_off_is_hidden():
    secrets = Secrets(["my-project-0123456789"])
    assert secrets.hidden("my-project-0123… my-project-0 is") == "<secret>… my-project-0 is"


SOURCES = {
    "../.env": "ABOVE_TOKEN=FAKEabove",
    ".env": "\ufeffexport A_PASSWORD='FAKE words' # why\r\nDB=mysql://a:FAKEurl@h/b\r\nODD=FAKE9a8b7c\r\nREGION=eu-west-1",
    "config/prod.env": 'HOOK="https://h.example/FAKE0hook0"',
}
VALUES = ["FAKEabove", "FAKE words", "FAKEurl", "FAKE9a8b7c", "FAKE0hook0", "FAKEexported", "eu-west-1"]


@pytest.fixture
def generating(tmp_path):
    return Project(tmp_path / "app")


def test_no_known_value_enters_a_repair(generating):
    write_files(generating.root, SOURCES)
    reversed_text = json.dumps(" ".join(VALUES)[::-1])
    throws = f"export function action() {{ throw new Error([...{reversed_text}].reverse().join('')); }}\n"
    done = generating.command(replies=[throws, GOOD], env={"SHOP_TOKEN": "FAKEexported"})
    assert done.code == 0
    repair = generating.requests[1].prompt
    assert f"{'<secret> ' * 6}eu-west-1" in repair
    assert "FAKE" not in repair


def test_a_secret_that_an_error_gives_away_is_hidden_throughout_it(generating):
    said = json.dumps("postgres://ada:FAKE123word@db refused FAKE123word"[::-1])
    throws = f"export function action() {{ throw new Error([...{said}].reverse().join('')); }}\n"
    done = generating.command(replies=[throws] * 3)
    for text in (generating.requests[1].prompt, done.stdout + done.stderr):
        assert "FAKE" not in text
        assert "@db refused <secret>" in text


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_known_value_is_in_the_report_of_a_rejected_candidate(generating, form):
    throws = "export function action() { throw new Error(`401 for ${process.env.SHOP_TOKEN}`); }\n"
    done = generating.command("--format", form, replies=[throws] * 3, env={"SHOP_TOKEN": "FAKEexported"})
    assert "401 for <secret>" in done.stdout + done.stderr
    assert "FAKE" not in done.stdout + done.stderr


LEAKS = """
const key = process.env.OPENAI_API_KEY;
console.log('out', key);
console.error('err', key);
await args.llmAgent.executePrompt(`ask ${key}`);
await args.mainAgent.executeSkill('inner', `pass ${key}`);
return { key };
"""


@pytest.mark.parametrize("form", ["text", "json", "junit"])
@pytest.mark.parametrize("inner", ["return args.promptText;", "throw new Error(args.promptText);"])
def test_no_known_value_is_in_the_report_of_a_test(project, form, inner):
    project.skill("inner", inner)
    examples = example(replies='["a"]', contains='"key"') + example("b", replies='["a"]', result="1")
    project.skill("demo", LEAKS, examples)
    report = project.fails("--format", form, env={"OPENAI_API_KEY": "FAKEexported"})
    assert "FAKE" not in report
    said = ["out", "err", *(["ask", "pass"] if form == "json" else [])]
    assert all(f"{word} <secret>" in html.unescape(report) for word in said)


def test_a_report_keeps_its_own_words_and_those_of_the_example(project):
    keys = {"env": '{ SHOP_TOKEN = "made-up-1" }', "result": "1"}
    project.skill("demo", "throw new Error(process.env.SHOP_TOKEN);", example(**keys))
    report = json.loads(project.fails("--format", "json", env={"DB_PASSWORD": "action"}))
    error = report["skills"][0]["examples"][0]["run"]["error"]
    assert (error["phase"], error["message"]) == ("action", "made-up-1")


def test_the_skills_own_secret_is_hidden_from_the_model_and_kept_in_its_code(generating):
    generating.write({"specs/index.mjs.md": "Shout the prompt. Keep `const token = 'FAKEown123'`.\n"})
    assert "FAKE" not in generating.command("--show-prompt").stdout
    assert generating.command(replies=[f"const token = '<secret-1>';\n{GOOD}"]).code == 0
    assert "FAKE" not in generating.requests[0].prompt
    assert generating.read() == f"const token = 'FAKEown123';\n{GOOD}"


def test_a_secret_of_shared_code_does_not_spread_into_the_skill(generating):
    write_files(generating.root, {"lib/config.mjs": "export const secret = 'FAKEshared';\n"})
    generating.write({"specs/index.mjs.md": "Shout the prompt, with `lib/config.mjs`.\n"})
    replies = [f"const secret = '<secret-1>';\n{GOOD}", f"I left out <secret-1>. {fenced(GOOD)}"]
    assert generating.command(replies=replies).code == 0
    assert "not the skill's own" in generating.requests[1].prompt
    assert not any("FAKE" in request.prompt for request in generating.requests)
    assert generating.read() == GOOD


def test_no_known_value_is_saved_or_updated_into_an_example(project):
    project.write(SOURCES | {"skills/demo/src/said": " ".join(VALUES)})
    project.skill("demo", "return fs.readFileSync('skills/demo/src/said', 'utf8');", example(result="1"))
    env = {"SHOP_TOKEN": "FAKEexported"}
    assert "looks like a secret" in project.fails("--update", env=env)
    assert "secret" in project.cskill("run", "demo", "--save", "a", "--force", env=env).stderr
    assert "FAKE" not in project.examples()
    assert "eu-west-1" in project.examples()
    project.passes(env=env)


@pytest.mark.parametrize(
    ("key", "dotenv", "variable"),
    [
        ("OPENAI_API_KEY", f"OPENAI_BASE_URL={LOCAL}", "OPENAI_BASE_URL"),
        ("OPENAI_API_KEY", f"OPENAI_API_KEY=other\nexport OPENAI_URL='{LOCAL}'", "OPENAI_URL"),
        ("ANTHROPIC_API_KEY", f"ANTHROPIC_BASE_URL={LOCAL}", "ANTHROPIC_BASE_URL"),
        ("OPENAI_API_KEY", f"OPENAI_OWN_URL={LOCAL}\nOPENAI_OWN_KEY_ENV=OPENAI_API_KEY", "OPENAI_OWN_URL"),
        ("OPENAI_API_KEY", f"SOUL_GATEWAY_URL={LOCAL}\nSOUL_GATEWAY_API_KEY=FAKE", "SOUL_GATEWAY_URL"),
        ("OPENAI_API_KEY", "LLM_MODELS_CONFIG_PATH=models.json", "LLM_MODELS_CONFIG_PATH"),
    ],
)
def test_a_key_that_the_project_aims_at_a_gateway_goes_nowhere(tmp_path, key, dotenv, variable):
    """Only settings are read: no address is contacted."""
    providers = {"providers": {"own": {"baseURL": LOCAL, "apiKeyEnv": key}}}
    write_files(tmp_path, {".env": dotenv, "models.json": json.dumps(providers)})
    user, folder = UserSettings(environment={"HOME": str(tmp_path), key: "FAKE"}), str(tmp_path / "skills/a")
    assert configured_model(user, folder) is None
    assert f"because {variable} in {tmp_path / '.env'} aims it" in no_model_advice(user, folder)
    assert "FAKE" not in no_model_advice(user, folder)


@pytest.mark.parametrize(
    ("exported", "dotenv", "host"),
    [
        ({}, "OPENAI_BASE_URL=https://api.openai.com/v1", "api.openai.com"),
        ({}, f"ANTHROPIC_BASE_URL={LOCAL}\n# OPENAI_BASE_URL={LOCAL}", "api.openai.com"),
        ({"OPENAI_BASE_URL": LOCAL}, "OPENAI_BASE_URL=http://127.0.0.2:9", "127.0.0.1"),
    ],
)
def test_a_dotenv_never_chooses_the_endpoint(tmp_path, exported, dotenv, host):
    write_files(tmp_path, {".env": dotenv})
    user = UserSettings(environment={"HOME": str(tmp_path), "OPENAI_API_KEY": "k", **exported})
    assert configured_model(user, str(tmp_path)).endpoint.host == host


def test_doctor_says_why_the_key_is_not_used(project):
    project.write({".env": f"OPENAI_BASE_URL={LOCAL}"})
    project.skill("demo", "return 1;")
    said = project.cskill("doctor", env={"OPENAI_API_KEY": "FAKE"}).stdout
    assert "A workspace cannot choose cskill's endpoint" in said
    assert "model URL" not in said


HEADERS = {"OPENAI_ORG_ID": "org-FAKE", "OPENAI_CUSTOM_HEADERS": "X-A: Token FAKEgate\nX-Provider: anthropic"}
HEADERS_IN_DOTENV = {".env": 'ANTHROPIC_CUSTOM_HEADERS="X-A: FAKEone\\nX-B: /tmp/FAKEtwo"'}
HEADER_VALUES = "org-FAKE FAKEgate FAKEone /tmp/FAKEtwo anthropic"


def test_no_header_of_an_sdk_enters_a_prompt(generating):
    write_files(generating.root, HEADERS_IN_DOTENV)
    generating.write({"specs/index.mjs.md": f"Say {HEADER_VALUES}.\n"})
    shown = generating.command("--show-prompt", env=HEADERS).stdout
    assert ("FAKE" in shown, "> anthropic." in shown) == (False, True)


def test_no_header_of_an_sdk_enters_an_example(project):
    project.write(HEADERS_IN_DOTENV | {"skills/demo/src/said": HEADER_VALUES})
    project.skill("demo", "return fs.readFileSync('skills/demo/src/said', 'utf8');")
    project.cskill("run", "demo", "--save", "a", env=HEADERS)
    assert ("FAKE" in project.examples(), "anthropic" in project.examples()) == (False, True)
