" Comments and imports in posi files.
if exists("b:did_ftplugin")
  finish
endif
let b:did_ftplugin = 1

setlocal comments=:# commentstring=#\ %s suffixesadd=.posi
let b:undo_ftplugin = "setlocal comments< commentstring< suffixesadd<"
