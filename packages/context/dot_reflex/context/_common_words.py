"""General English and general programming words, in three grades of how little they say about a topic."""

FILLER = """
a about above across after again against all almost along already also although always am among an and another any
anyone anything anyway are aren around as at away be because been before being below between both but by can cannot
could couldn d did didn do does doesn doing don done down during e each eg either else enough etc even ever every
everything few for from further g had hadn has hasn have haven having he hello her here hers hey hi him his how however
i ie if in instead into is isn it its itself just least less let ll m many may maybe me might mine more most much must
my myself neither never no nor not nothing now of off oh ok okay on once one ones only onto or other others otherwise
our ours out over own per perhaps please pretty quite rather re really s same shall she should shouldn since so some
somehow someone something sometimes sorry still such sure t than thank thanks that the their theirs them then there
these they this those though through thus to together too toward under unless until up upon us ve very versus via vs
was wasn we well were weren what whatever when whenever where whether which while who whom whose why will with within
without won would wouldn yeah yes yet you your yours yourself
actually ask asked asking asks get gets getting got help helping helps include includes including like made make makes
making mention mentions need needed needing needs said say says use used uses using want wanted wanting wants
arent btw cant couldnt didnt doesnt dont hasnt havent heres im isnt ive lets pls plz shouldnt thats theres thru thx u ur
wasnt whats wheres wont wouldnt youre
"""

EVERYDAY = """
able add ahead allow answer appear apply assist available back bad base basic become begin believe best better big bit
break bring broken call care case certain change check choose clean clear close code come common complete comprehensive
consider contain continue correct could couple course create current day detail different directly doc easily easy edit
empty enable end ensure entire exact example exist expect explain extra fail far feel file find fine finish first fit
fix folder follow forget full function general give go good great guide half handle happen happy hard hear high hold
hope idea implement important improve information input inside instruction issue keep kind know large last later learn
leave level likely line list little live long look lose lot low main manage matter mean meet method minute miss modify
morning move multiple name new next nice normal note number often old open option output part particular pass people
person pick place point possible prefer previous problem process project proper provide put question quick read ready
real reason recent related remember remove request require rest result return right run second see seem send set short
show similar simple single skill small soon sound specific start stay step stop stuff suggest support system take talk
task tell thing think third three time today tomorrow tool top touch try turn two type understand update user usual
value various wait way week whole wonder word work write wrong year yesterday
broke came error found gave given kept knew known ran seen sent taken thought told took went written wrote
"""

FAMILIAR = """
accept access account action address advice agent alternative amount analyze api app application approach area argument
array assistant async attempt automatic avoid await behavior blank block body bottom branch bug build business button
buy calculate callback card catch cause chain character class click client column command comment commit company
compare component condition config configure confirm connect constant content context control convert copy cost count
cover custom customer data date debug decide default define delete dependency describe description design develop
dictionary diff directory display document documentation drop due duplicate early element email enter entry environment
event exception execute experience express extract false fast feature field filter final flag flow focus form
format free friend generate git group head helper home hour identify import index info inline insert inside install
integer interface item job key lambda language late left letter library limit link load local log logic loop lower
match merge message mode model module month nested newline none null object offer operation order original package page
parameter path pattern perform phone plain plan practice prepare print product program prompt property pull push quote
raise range reference regex rename repeat replace repo report repository resource response reverse revert review row
rule save scope script search section select server service setup share side signature size sort source space split
standard state statement status store string strip structure style summarize summary switch syntax tab table target
team temporary test text throw title track true tuple typo undo unit upper usage valid variable verify version view
warning web workflow wrap
"""

# What everyday editing speaks of. Such a word, if an entry has no use for it, shows that a prompt needs no doc.
CHORES = """
argument boolean bracket branch comma comment const constant diff docstring enum function grep helper indent inline
loop lowercase method paren parentheses rebase refactor regex rename repo script semicolon snippet squash stash struct
syntax todo tuple typo uppercase variable whitespace
"""

# The openings of words that the stemmer would take for others: "production" is no product, nor "settings" a set.
KEPT_APART = """
accessib animal authoriz availabilit container customer experiment internationaliz integrity localiz observabilit
organiz performance production responsive settings
"""

# The trade's usual short forms and file endings.
SHORT_FORMS = {
    "a11y": "accessibility",
    "db": "database",
    "deps": "dependencies",
    "dev": "development",
    "docx": "word document docx",
    "env": "environment",
    "i18n": "internationalization translation",
    "js": "javascript",
    "k8s": "kubernetes",
    "l10n": "localization translation",
    "oom": "memory",
    "perf": "performance",
    "pkg": "package",
    "pptx": "powerpoint pptx",
    "pr": "pull request",
    "prod": "production",
    "prs": "pull requests",
    "tf": "terraform",
    "ts": "typescript",
    "xlsx": "excel xlsx",
    "yml": "yaml",
}
