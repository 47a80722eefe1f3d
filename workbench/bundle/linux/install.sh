#!/bin/sh
# Installs Quadric for this user: a menu entry, file associations and the `quadric` command.
# Usage: install.sh [--remove]
set -eu
here=$(dirname "$(realpath "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
app=$HOME/.local/lib/quadric
command=$HOME/.local/bin/quadric
entry=$data/applications/quadric.desktop
types=$data/mime/packages/quadric.xml
icon=$data/icons/hicolor/scalable/apps/quadric.svg

add() {
    mkdir -p "$(dirname "$app")" "$(dirname "$command")" "$(dirname "$entry")" "$(dirname "$types")" "$(dirname "$icon")"
    if [ "$here" != "$(realpath -m "$app")" ]; then
        # The old copy stays until the new one is whole.
        rm -rf "$app.new"
        cp -a "$here" "$app.new"
        rm -rf "$app"
        mv "$app.new" "$app"
    fi
    if [ -e "$command" ] || [ -L "$command" ]; then
        [ "$(readlink "$command")" = "$app/quadric" ] || echo "$command is another program's, and stays as it is."
    else
        ln -s "$app/quadric" "$command"
    fi
    cp "$app/quadric.xml" "$types"
    cp "$app/quadric.svg" "$icon"
    # A desktop entry escapes twice: once for the quotes, and once for the file.
    quoted=$(printf %s "$app/quadric" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { grep -v '^Exec=' "$app/quadric.desktop"; printf 'Exec="%s" %%F\n' "$quoted"; } > "$entry"
    echo "Quadric is in your menu. To remove it, run: $app/install.sh --remove"
}

remove() {
    [ "$(readlink "$command")" != "$app/quadric" ] || rm "$command"
    rm -rf "$app" "$entry" "$types" "$icon"
    echo "Quadric is removed. Your files and settings are still there."
}

case ${1:-} in
    "") add ;;
    --remove) remove ;;
    *) echo "Usage: $0 [--remove]" >&2; exit 2 ;;
esac
if [ -d "$data/mime/packages" ] && command -v update-mime-database > /dev/null; then
    update-mime-database "$data/mime" 2> /dev/null
fi
if [ -d "$data/applications" ] && command -v update-desktop-database > /dev/null; then
    update-desktop-database "$data/applications"
fi
