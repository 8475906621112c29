autocmd BufNewFile,BufRead *.posi set filetype=posi
