# shellcheck shell=bash
# Completes wavetile's commands, options and targets, which it reads from the program's own help,
# and the kernels of the specs on the line. Where it offers nothing, bash offers files.

_wavetile_help() {
    "${COMP_WORDS[0]/#\~\//$HOME/}" help "$@" 2>/dev/null
}

# compgen expands its words, so only identifiers may come out.
_wavetile_kernels() {
    local file
    for file in "${COMP_WORDS[@]:2}"; do
        file=${file/#\~\//$HOME/}
        [[ $file != *.wt || ! -f $file ]] ||
            sed -nE 's/#.*//; s/^(.*;|[^[:alnum:]]*)\s*kernel\s+([[:alnum:]_]+).*/\2/Ip' -- "$file"
    done
}

_wavetile() {
    local word=$2 option=$3 command=${COMP_WORDS[1]} choices='' start=''
    # bash splits --arch=gfx942 into three words.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $option != --arch && $option != --kernel ]] || start=${word%"${word##*,}"} # earlier items

    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices=$(_wavetile_help | sed -n '/^commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $option == --arch ]]; then
        choices=$(_wavetile_help gen | grep -e '^ *--arch' | grep -oE '(gfx|sm_)[0-9a-f]+')
    elif [[ $option == --kernel ]]; then
        choices=$(_wavetile_kernels)
    elif [[ $option == --device ]]; then
        choices='sim 0'
    elif [[ $word == -* ]]; then
        choices=$(_wavetile_help "$command" |
            sed -n '/^options:/,/^$/s/^  ... \(--[a-z0-9-]*\).*/\1/p')
    elif [[ $command == cache ]] && ((COMP_CWORD == 2)); then
        choices='path list clear warm'
    fi
    mapfile -t COMPREPLY < <(compgen -P "$start" -W "$choices" -- "${word#"$start"}")
}

complete -o default -F _wavetile wavetile
