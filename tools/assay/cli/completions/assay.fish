# Completions of assay for fish. assay itself works out the words.
function __assay_complete
    set -l typed (commandline --tokenize --cut-at-cursor --current-process)
    set -l partial (commandline --cut-at-cursor --current-token)
    set -l lines (assay completions fish -- $typed[2..-1] "$partial" 2>/dev/null)
    if test "$lines[1]" = files
        __fish_complete_path "$partial"
    else
        string join \n -- $lines[2..-1]
    end
end
complete --command assay --no-files --arguments '(__assay_complete)'
