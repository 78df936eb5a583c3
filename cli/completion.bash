# Bash completion for lanewise. The command lists the candidates; without any, Bash completes file names.
_lanewise() {
    mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lanewise lanewise
