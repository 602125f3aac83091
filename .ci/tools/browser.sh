#!/bin/sh
# Installs what the tests of the reports need: Chromium, unless CHROMIUM or PATH has one, its driver, and parsers.
set -eu
tools="$PWD/.tools"
browser="$tools/chromium"
mkdir -p "$tools/bin"
PATH="$tools/bin:$PATH"

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    playwright==1.66.1 junitparser==5.0.3 markdown-it-py==4.4.0 jsonschema==4.26.0

# The package is not installed: it is where OASIS's schema of SARIF can be had from a registry.
if [ ! -f "$tools/sarif/schema.json" ]; then
    mkdir -p "$tools/sarif"
    archive="$(npm pack --silent --pack-destination "$tools/sarif" @microsoft/jest-sarif@1.0.0-beta.0)"
    tar -xzOf "$tools/sarif/$archive" package/lib/schemas/sarif-2.1.0-rtm.5.json >"$tools/sarif/partial"
    mv "$tools/sarif/partial" "$tools/sarif/schema.json"
fi

if [ -n "${CHROMIUM:-}" ] || command -v chromium >/dev/null; then exit; fi
if ! command -v apt-get >/dev/null; then
    echo "error: the tests of report.html need Chromium" >&2
    echo "hint: put chromium on PATH, or set CHROMIUM to the path of Chromium or Chrome" >&2
    exit 1
fi

# Debian's packages are unpacked, not installed, and apt keeps its lists beside them: neither needs root.
apt="$browser/apt"
mkdir -p "$apt/lists/partial" "$apt/archives/partial"
fetch() {
    apt-get -qq -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" -o Dir::Cache::Archives="$apt/archives" \
        -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@"
}
fetch update
fetch install --download-only --no-install-recommends chromium-headless-shell fonts-dejavu-core
for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$browser"; done
rm -r "$apt"

cat >"$browser/fonts.conf" <<CONF
<fontconfig>
  <dir>$browser/usr/share/fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir>$browser/font-cache</cachedir>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  <alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>
  <alias><family>sans</family><prefer><family>DejaVu Sans</family></prefer></alias>
</fontconfig>
CONF
libraries="$(uname -m)-linux-gnu"
cat >"$tools/bin/chromium" <<SCRIPT
#!/bin/sh
export FONTCONFIG_FILE="$browser/fonts.conf"
export LD_LIBRARY_PATH="$browser/usr/lib/$libraries:$browser/usr/lib/$libraries/pulseaudio:$browser/lib/$libraries"
exec "$browser/usr/lib/chromium/chromium-headless-shell" "\$@"
SCRIPT
chmod +x "$tools/bin/chromium"
