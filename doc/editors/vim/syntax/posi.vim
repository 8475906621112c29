" Highlighting for posi.
if exists("b:current_syntax")
  finish
endif

syntax keyword posiDefine model fn let param set import
syntax keyword posiControl if then else for while return assert
syntax keyword posiOperator and or not in of
syntax keyword posiDeclare horizon discount state visible query probe pick action
syntax keyword posiRule start emit noise next feedback reward until
syntax keyword posiConstant true false none inf pi bool step

syntax match posiCall "\<\K\k*\ze("
syntax match posiNumber "\%(\<\d[0-9_]*\%(\.\d[0-9_]*\)\?\|\.\d[0-9_]*\)\%([eE][-+]\?\d\+\)\?"
" After a dot, a reserved word is the name of a field.
syntax match posiField "\.\K\k*"
syntax match posiOperator "\.\.\|[~']"
syntax match posiEscape +\\[ntr"\\]+ contained
syntax region posiString start=+"+ skip=+\\.+ end=+"+ oneline contains=posiEscape
syntax match posiComment "#.*" contains=@Spell

highlight default link posiDefine Keyword
highlight default link posiControl Statement
highlight default link posiOperator Operator
highlight default link posiDeclare Type
highlight default link posiRule Type
highlight default link posiConstant Constant
highlight default link posiCall Function
highlight default link posiNumber Number
highlight default link posiEscape SpecialChar
highlight default link posiString String
highlight default link posiComment Comment

let b:current_syntax = "posi"
