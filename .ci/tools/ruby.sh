#!/bin/sh
# Installs Ruby, which brings rake, Bundler and minitest 6, and Debian's gems of RSpec, minitest 5 and RuboCop.
set -eu
tools="$PWD/.tools"
ruby="$tools/ruby"
mkdir -p "$tools/bin"

[ -x "$ruby/bin/ruby" ] || micromamba create --quiet --yes --prefix "$ruby" --channel conda-forge ruby=4.0.6
# This sends RubyGems to a folder that lacks the gems which come with Ruby.
rm -f "$ruby/etc/gemrc"
gems=$("$ruby/bin/ruby" -e 'print Gem.default_dir')

.ci/unpack-debian "$ruby/debian" ruby-rspec ruby-minitest rubocop
debian="$ruby/debian/usr/share/rubygems-integration/all"
for name in rspec diff-lcs minitest rubocop ast parser parallel rainbow regexp_parser ruby-progressbar unicode-display_width; do
    cp -R "$debian/specifications/$name"-*.gemspec "$gems/specifications/"
    for gem in "$debian/gems/$name"-*; do
        if [ -d "$gem" ]; then cp -R "$gem" "$gems/gems/"; fi
    done
done
# Debian keeps this gem's parts elsewhere.
width=$(basename "$debian"/specifications/unicode-display_width-*.gemspec .gemspec)
mkdir -p "$gems/gems/$width/lib" "$gems/gems/$width/data"
cp -R "$ruby/debian/usr/lib/ruby/vendor_ruby/unicode" "$gems/gems/$width/lib/"
cp "$ruby/debian/usr/share/ruby-unicode-display-width/"* "$gems/gems/$width/data/"
rm -r "$ruby/debian"

# program NAME GEM
program() {
    printf '#!/usr/bin/env ruby\nload Gem.activate_bin_path("%s", "%s", ">= 0")\n' "$2" "$1" >"$ruby/bin/$1"
    chmod +x "$ruby/bin/$1"
}
program rspec rspec-core
program rubocop rubocop
for name in ruby rake bundle rspec rubocop; do ln -sf "../ruby/bin/$name" "$tools/bin/"; done
