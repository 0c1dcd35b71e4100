import random
import shlex
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.redaction import (
    _MAYBE_SECRET,
    _SECRET_ENDINGS,
    is_harmless,
    quote,
    redact,
    redact_ends,
    redact_words,
)
from cockpit.base.text import inert, thousands

TAIL = "Zq81Lm4Xw7Tt2Vb9Rr5Yy3Kk6Nn0Pp8Ss1Uu"


@pytest.mark.parametrize(
    "text",
    [
        "key sk-ant-api03-{}",
        "ghp_{}",
        "github_pat_{}",
        "hf_{}",
        "AIza{}",
        "xoxb-{}",
        "eyJhbGciOiJIUzI1NiJ9.{}.sig",
        "postgres://app:{}@db/shop",
        "curl -H 'Authorization: Bearer {}'",
        "curl -u dev:{} localhost",
        "AWS_SECRET_ACCESS_KEY={} pytest",
        "export DB_PASSWORD='{}'",
        '"api_key": "{}"',
        "deploy --token {}",
        "the password is {}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "ghp_\x1b[0m{}",
    ],
)
def test_a_secret_is_removed(text):
    redacted = redact(text.format(TAIL))
    assert TAIL not in redacted
    assert "[redacted]" in redacted


@pytest.mark.parametrize(
    "text",
    [
        "SyntaxError: Unexpected token: import",
        "token = next(tokens)",
        "API_KEY=$API_KEY make deploy",
        "pytest -k test_password_reset",
        "git push -u origin refunds",
        "https://example.com:8080/a@b",
        "task-runner-with-a-very-long-name",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


# A plain word, so that only its place in the line can give it away.
WORD = "plumhorse"
LEAKING_COMMANDS = r"""
STRIPE_KEY=@@ pytest -q
SECRET_KEY_BASE=@@ bin/rails test
DB_PASS=@@ pytest
PGPASSWORD=@@ psql -h db
MYSQL_PWD=@@ mysql shop
ACME=@@ npm test
acme=@@ npm test
export acme=@@
export SENDGRID="two @@ words"
export DB_PASS='it'\''s @@'
export DB_PASS='$@@'
DB_PASS=${DB_PASS:-@@} make test
env -i TWILIO_AUTH=@@ go test ./...
make deploy SIGNING=@@
docker run -e "DB_PASS=two @@" shop
docker run -eADMIN=@@ shop
docker build --build-arg NPM_AUTH=@@ .
DATABASE_URL=postgres://app:ab/@@@db/app pytest
psql postgres://app:a@b@@@db/app
redis-cli -u redis://:@@@cache:6379
git clone https://@@42@example.com/shop.git
migrate -database 'app:@@@tcp(db:3306)/shop'
mysql -uroot -p@@ shop
mysqldump -u root -p'@@ x' shop
sshpass -p @@ ssh dev@example.com
docker login -u dev -p @@ example.com
redis-cli -h cache -a @@ ping
mongosh -u dev -p @@
sqlcmd -S db -U sa -P @@
unzip -P @@ data.zip
ldapsearch -D cn=admin -w @@
openssl pkcs12 -in a.p12 -passin pass:@@
keytool -list -storepass @@
htpasswd -bc users dev @@
smbclient //files/share -U dev%@@
deploy --password @@
deploy --client-secret=@@
deploy --key @@
deploy --auth dev:@@
mvn test -Ddb.password=@@
helm install shop . --set db.password=@@
terraform apply -var 'db_password=@@'
kubectl create secret generic db --from-literal=main=@@
gh secret set DEPLOY --body @@
aws configure set aws_secret_access_key @@
npm config set //example.com/:_authToken @@
curl -u dev:@@ localhost
curl -u @@: localhost
curl -H 'Cookie: theme=dark; sessionid=@@' localhost
curl -b 'sid=@@' localhost
curl --cookie "sid=@@" localhost
curl -H "X-Api-Key: @@" localhost
curl -H 'X-Shop: @@' localhost
curl -H 'Authorization: Basic @@' localhost
curl -H 'Authorization: @@' localhost
curl 'localhost/x?page=2&access_token=@@'
curl -d 'user=dev&password=@@' localhost
curl -d '{"user": "dev", "password": "@@"}' localhost
curl -d "{\"password\":\"@@\"}" localhost
sqlpackage '/cs:Server=db;User Id=sa;Password=@@;'
psql -c "ALTER USER app WITH PASSWORD '@@'"
mysql -e "CREATE USER app IDENTIFIED BY '@@'"
echo @@ | docker login -u dev --password-stdin
echo '@@' | sudo -S make install
printf '%s\n' "@@" | gh auth login --with-token
echo dev:@@ | chpasswd
sudo -S make install <<< @@
$env:ACME = "@@"; npm test
$env:DB_PASS='@@'; dotnet test
$password = '@@'
ConvertTo-SecureString "@@" -AsPlainText -Force
Connect-Shop -Password @@
[Environment]::SetEnvironmentVariable("ACME", "@@")
setx ACME @@
set "DB_PASS=two @@" && npm test
set -x ACME @@
""".strip().splitlines()
LEAKING_TEXT = """
The db password is @@, never change it.
the password for the staging db is @@
My password's @@
Log in with user admin and password @@.
Change the admin password to @@ and try again
use @@ as the password
log in as admin/@@
credentials: admin / @@
the passphrase is correct @@ battery staple
Das Passwort ist @@
le mot de passe est @@
la contraseña es @@
a senha é @@
пароль: @@
数据库密码是@@
password: @@
  POSTGRES_PASSWORD: @@
Generated password: @@
connect(user='app', password='@@') failed
{'api_key': '@@'}
Set-Cookie: sid=@@; HttpOnly
the api key is @@77
pw @@7!
<password>@@</password>
machine example.com login dev password @@
Invalid key provided: Zq7Xk2@@9vLw4B8
""".strip().splitlines()
HARMLESS = r"""
PYTHONPATH=src pytest -q
PYTHONPATH=src:tests/helpers python -m pytest
PYTHONPATH=$PWD/src:$PYTHONPATH pytest
PATH="$HOME/.cargo/bin:$PATH" cargo test
CI=true npm test
NODE_ENV=test npx jest --maxWorkers=2
NODE_OPTIONS=--max-old-space-size=4096 npm run build
RUST_LOG=shop=debug RUST_BACKTRACE=1 cargo test
RUSTFLAGS="-D warnings" cargo build
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build ./...
DJANGO_SETTINGS_MODULE=shop.settings.test pytest
RAILS_ENV=test bundle exec rspec
TZ=Europe/Paris LC_ALL=en_US.UTF-8 make check
CC=clang CFLAGS='-O2 -g' make
PORT=3000 HOST=0.0.0.0 npm start
DATABASE_URL=postgres://localhost:5432/shop pytest
DATABASE_URL=sqlite:///test.db pytest
AWS_PROFILE=sandbox AWS_REGION=eu-west-1 make plan
MAX_TOKENS=4096 TOKENIZERS_PARALLELISM=false pytest
SSH_KEY_PATH=~/.ssh/id_ed25519 make deploy
GITHUB_TOKEN=$(gh auth token) make release
DB_PASS="${DB_PASS}" pytest
STRIPE_KEY= pytest
GIT_SHA=273c5dc9e1b04a7f8d2c6e5a4b3f2d1c0e9f8a7b make image
$env:NODE_ENV = "test"; npm test
mkdir -p build/out
docker run -p 8080:80 -u 1000:1000 shop
mysql -u root -p shop
ssh -p 2222 dev@example.com
pytest -p no:cacheprovider tests/test_login.py
pytest tests/test_login.py -p no:randomly
pytest tests/test_auth.py::test_token_expires -q
go test -run TestHTTP2ToH1ProxyV6 ./...
mvn test -Dtest=PasswordResetTest
sort --key=2 prices.txt
curl --key certs/client.key https://example.com
deploy --token-file secrets/token.txt
deploy --token "$TOKEN"
psql --no-password shop
echo "$TOKEN" | docker login --password-stdin
echo hello | grep login
curl -H 'Content-Type: application/json' localhost:8000/cart?page=2
curl -H "Authorization: Bearer $TOKEN" localhost
git clone ssh://git@example.com/shop.git
npm view https://example.com/@shop/cart
git show 273c5dc9e1b04a7f8d2c6e5a4b3f2d1c0e9f8a7b
claude --resume 9c136f7a-883a-48a0-b45f-4af91243899e
cat /var/folders/x1/8k2j3h4g5f6d7s8a9q0w1e2r0000gn/T/out.log
cat dist/assets/index-B7fK2x9QpL3mZ8vR1tY6.js
docker pull shop@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
grep -rn password src/
pytest tests/mysql -pno:warnings
go test ./internal/login -p 1
SKIP=mypy PYTHON=python3.12 make lint
tests/test_a.py::test_reset_password: AssertionError
The password is user-provided
The password is required, and the token is stored in a cookie.
Add a password reset form
Fix login with password authentication
FATAL: password authentication failed for user "app"
def login(user: str, password: str) -> Token:
connect(password=password, token=self.token)
--- PASS: TestCart2 (0.00s)
KeyError: 'total'
AbstractSingletonProxyFactoryBean2Test
""".strip().splitlines()


@pytest.mark.parametrize("line", LEAKING_COMMANDS + LEAKING_TEXT)
def test_an_ordinary_secret_is_hidden_once_and_for_all(line):
    redacted = redact(line.replace("@@", WORD, 1))
    assert WORD not in redacted
    assert "[redacted]" in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize("line", HARMLESS)
def test_a_harmless_line_stays_whole(line):
    assert redact(line) == line


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("CI=1 ACME='a b' pytest -q", "CI=1 ACME='[redacted]' pytest -q"),
        ("DB_URL=postgres://app:a/b@db/app tox", "DB_URL=postgres://app:[redacted]@db/app tox"),
        ("The password is plum, so use it.", "The password is [redacted], so use it."),
    ],
)
def test_only_the_secret_goes(line, left):
    assert redact(line) == left


@pytest.mark.parametrize(
    "line",
    [
        "ACME='x @@; y' pytest",
        "mysql -p@@ shop",
        "tool --token 'x @@' go",
        "curl -H 'Cookie: a=b; c=@@' x",
        "curl -H 'X-Shop: @@' x",
    ],
)
def test_a_split_command_keeps_its_other_words(line):
    words = shlex.split(line.replace("@@", WORD))
    assert [new for old, new in zip(words, redact_words(words), strict=True) if new is old] == [
        word for word in words if WORD not in word
    ]
    assert WORD not in " ".join(redact_words(words))


@pytest.mark.parametrize(
    "alphabet", [string.ascii_letters + string.digits + extra for extra in ("", "+/", "-_")]
)
def test_nearly_every_long_random_string_is_hidden(alphabet):
    chance = random.Random(1)
    keys = ["".join(chance.choices(alphabet, k=40)) for _ in range(500)]
    assert sum(key in redact(f"got {key} back") for key in keys) <= 10


@pytest.mark.parametrize(
    ("name", "value", "harmless"),
    [
        ("PYTHONPATH", "src", True),
        ("ANYTHING", "1", True),
        ("ANYTHING", WORD, False),
        ("DB_PASS", "1234", False),
        ("DATABASE_URL", "postgres://db/app", True),
        ("DATABASE_URL", "postgres://app:plum@db/app", False),
        ("PYTEST_ADDOPTS", "--password plum", False),
        ("NODE_ENV", "[redacted]", False),
    ],
)
def test_a_value_is_harmless_only_if_that_is_plain(name, value, harmless):
    assert is_harmless(name, value) is harmless


def test_a_secret_across_the_limit_leaves_no_stub():
    assert "Zq81" not in quote("x" * 85 + f" ghp_{TAIL}", 100)


@given(st.text(st.characters() | st.sampled_from("\x1b[]\x07\x9b\u202e\ud83d")))
def test_inert_text_holds_no_escape_and_can_be_stored(text):
    cleaned = inert(text)
    assert not set(cleaned) & set("\x1b\x07\x9b\u202e\r")
    assert cleaned.encode().decode() == cleaned


@pytest.mark.parametrize(("count", "words"), [(840, "840"), (142_400, "142k"), (999_600, "1M")])
def test_token_counts_read_as_people_say_them(count, words):
    assert thousands(count) == words


def test_a_short_quotation_still_reads_the_lines_that_bear_on_it():
    continued = f"echo hunter2 | sudo -u {'a' * 30} \\\n  passwd dev\nls"
    assert quote(continued, 20) == "echo [redacted] | s…"
    key = "-----BEGIN PRIVATE KEY-----\n" + "abcd\n" * 40 + "-----END PRIVATE KEY-----\nand more"
    assert quote(key, 60) == "[redacted]-----END PRIVATE KEY----- and more"


@pytest.mark.parametrize(
    "name", ["pat", "gh_pat", "pepper", "mnemonic", "webhook", "db_password", "db_pass2"]
)
@pytest.mark.parametrize("around", ["{}", "İlk satır\nplain words\n{}\nlast line"], ids="ab")
def test_a_named_value_is_hidden_on_any_line_and_with_no_other_hint(name, around):
    assert redact(around.format(f"{name}: hunter22")) == around.format(f"{name}: [redacted]")


@pytest.mark.parametrize("number", ["", "2", "_2", "-0", "_"])
@pytest.mark.parametrize("form", ["db_{}: @@", 'x "{}": "@@"', "a {}=@@", "tool --db-{} @@"])
def test_a_name_that_hints_at_a_secret_needs_no_other_hint_on_its_line(form, number):
    for word in (*_MAYBE_SECRET, *_SECRET_ENDINGS):
        line = form.format(word + number).replace("@@", "Zq7Xk2vLw4")
        assert f"key, {redact(line)}" == redact(f"key, {line}")


SPANNING = [
    "-----BEGIN PRIVATE KEY-----\nabcd\n@@\n-----END PRIVATE KEY-----",
    "docker login --password-stdin <<EOF\n@@\nEOF",
    "mysql -u root \\\n  -h db \\\x1b[0m\r\n  -p@@",
    'docker run -e "DB_PASSWORD=two\n@@" shop',
]


def test_the_ends_of_a_text_hide_what_the_whole_does_wherever_it_is_cut():
    filler = "plain words\n" * 20
    for secret in LEAKING_COMMANDS + LEAKING_TEXT + SPANNING:
        lines = secret.replace("@@", WORD, 1)
        for text in (f"{filler}{lines}", f"{lines}\n{filler}"):
            if WORD in redact(text) and secret not in SPANNING:
                continue  # some rules apply only at the start or the end of a text
            for length in range(0, len(lines) + 5, 5):
                assert WORD not in "".join(redact_ends(text, length) or ()), (text, length)
    assert redact_ends(f"one\ntwo\n{filler}token=hunter22\nend", 5) == (
        "one\ntwo\n",
        "\ntoken=[redacted]\nend",
    )
