//! What a message means, in the words that tools of all languages share.

use std::sync::LazyLock;

use crate::fault::{Kind, Need};
use crate::need::from_os_message;
use crate::phrases::Phrases;
use crate::text::{clip, ends_any, unquoted};

const MACHINE: Kind<'_> = Kind::Missing(Need::Machine);
const EITHER: Kind<'_> = Kind::Missing(Need::Either);

static SENTENCES: LazyLock<Phrases<Kind<'static>>> = LazyLock::new(|| {
    Phrases::new(&[
        // The network, an account or the machine itself. These come first, since a connection times out too.
        (
            MACHINE,
            "connection timed out|connect timed out|connection timeout|tls handshake timeout|dial tcp|econnrefused|\
             etimedout|esockettimedout|enotfound|eai_again|enetunreach|ehostunreach|enospc|eacces|erofs|\
             could not resolve host|couldn't resolve host|unable to resolve host|temporary failure resolving|\
             failed to connect to|couldn't connect to|could not connect to|unable to connect to|cannot connect to|\
             can't connect to|failed to establish a new connection|network error|network timeout|bad gateway|\
             service unavailable|service temporarily unavailable|gateway time|too many requests|toomanyrequests|\
             rate limit exceeded|rate limit reached|exceeded*rate limit|certificate verify failed|\
             certificate has expired|unable to get local issuer|pkix path|ssl certificate problem|x509: |\
             not enough space|disk quota exceeded|quota exceeded|runner has received a shutdown|\
             lost communication with the server|job failed (system failure)|is the docker daemon running",
        ),
        // A server's refusal, or a secret that is not there. The project may have asked wrongly.
        (
            EITHER,
            "http 4##|http 5##|http/#.# 4##|http/#.# 5##|http error 4##|http error 5##|http status 4##|http status 5##|\
             returned error: 4##|returned error: 5##|status code 40#|status: 40#|status 40#|status: 5##|status code: 40#|status code 5##|status code: 5##|\
             response code: 4##|response code: 5##|return code is: |40# client error|5## server error|401 unauthorized|\
             403 forbidden|404 not found|403: forbidden|404: not found|(401)|(403)|(404)|[404]|e401|e403|e404|\
             500 internal server|unauthorized:|unauthorized$|not authorized|access denied|access is denied|accessdenied|\
             permission to*denied|denied: |not accessible by|bad credentials|invalid credentials|authentication failed|\
             authentication required|authentication error|requires authentication|unable to locate credentials|\
             could not load credentials|no basic auth|could not read username|host key verification|\
             could not read from remote|insufficient permission|does not have permission|invalid token|\
             token*is required|token*not set|token*is missing|missing*token$|no token|invalid api key|\
             api key*required|api_key*not set|password required|required and not supplied|environment variable*not |\
             environment variable*required|environment variable*missing|missing*environment variable|\
             econnreset|socket hang up|connection reset|connection closed|connection aborted|remote end hung up|\
             remote end closed|early eof|handshake fail|handshake_failure|received fatal alert|ssl error|ssl_connect|\
             ssl routines|unable to access 'http|failed to fetch|fetch failed|failed to download|could not download|\
             unable to download|error downloading|download failed|could not transfer|could not get resource|\
             could not fetch|failed to pull|error pulling|failed to clone|max retries exceeded|^curl: (|\
             read timed out|communications link failure|eaddrinuse|already in use|port is already allocated|\
             failed to bind|no pubkey|no_pubkey|hash sum mismatch|checksum mismatch|eintegrity|bad decrypt",
        ),
        // A package, a tool or a version of one. An edit to the project's manifest may supply it.
        (
            EITHER,
            "no matching distribution|no matching version|could not find a version|no matching package|\
             packages are not available|packages are missing|packages missing|package missing in|nothing provides|\
             resolvepackagenotfound|unable to locate package|has no installation candidate|unmet dependencies|\
             no match for argument|no available formula|no such package|is not available for|is not available (for|\
             there is no package called|dependenc*not available|could not resolve dependenc|could not resolve all|\
             could not resolve:|could not resolve '|could not resolve \"|could not be resolved|unable to resolve|\
             failed to resolve*dependenc|failed to collect dependenc|unresolved dependency|non-resolvable|eresolve|\
             etarget|ebadengine|ebadplatform|conflicting dependencies|resolutionimpossible|version solving failed|\
             no solution found|failed to select a version|could not solve for|unsatisfiable|could not find gem|\
             could not find compatible versions|could not find artifact|could not find*in any of the|\
             could not find*in locally installed|failure to find|can't find gem|bundler cannot continue|\
             failed to build gem native|requires ruby version|your ruby version is|requires python|\
             requires a different python|requires php|requires rustc|requires go >|requires go #|requires java|\
             requires node|engine*is incompatible|unsupported engine|unsupported class file|unsupported major.minor|\
             more recent version of the java|invalid target release|invalid source release|release version*not supported|\
             or higher is required|or later is required|or newer is required|version*was not found|\
             lockfile*not up to date|lockfile needs to be updated|lockfile would have been|lock file*needs to be updated|\
             lock file is not up to date|outdated_lockfile|changed significantly since|package-lock.json*in sync|\
             missing go.sum entry|updates to go.mod needed|unknown revision|module lookup disabled|\
             unrecognized import path|cannot find package|cannot find module|could not find module|module not found|\
             can't resolve '|no module named|cannot load such file|no such file to load|can't locate*in @inc|\
             failed opening required|failed to open stream|no such module|could not load file or assembly|\
             unable to find package|could not find a package configuration|could not find*(missing: |^could not find |\
             : could not find |no package '*found|package*was not found|dependency*not found|library not found|\
             library not loaded|cannot find -l|unable to find library|unable to find a java|java_home is |\
             sdk location not found|accepted the license|compiler cannot create executables|compiler*does not work|\
             cannot compile programs|is not able to compile a simple|no acceptable c compiler|^configure: error:|no cmake_*could be found|\
             linker `*not found|glibc_*not found|command not found|not recognized as an internal|\
             not recognized as*name of a cmdlet|executable*not found|executable doesn't exist|not found in path|\
             not found on path|is not installed|are not installed|unable to locate executable|cannot run program|\
             exec format error|manifest unknown|manifest for*not found|no such image|no such container|\
             unable to find image|repository not found|couldn't find remote ref|not a git repository|\
             reference is not a tree|did not match any file|cannot open display|failed to launch|cannot start chrome|\
             session not created|unknown database|database*does not exist|role*does not exist|\
             enoent|eperm|no such file|file not found|files were found|file does not exist|path does not exist|\
             directory*does not exist|file*does not exist|path*does not exist|does not exist*path|cannot find the path|\
             cannot find the file|cannot find path|cannot open include file|cannot open file|could not open|\
             can't open file|cannot stat|artifact not found|unable to find*artifact|no rule to make target|\
             missing script|could not find or load main class|out of memory|cannot allocate memory|\
             java heap space|gc overhead limit|allowed memory size of|killed signal terminated|signal: killed|oomkilled",
        ),
        (
            Kind::Timeout,
            "timed out|timeout of #|timeout after|timeout exceeded|timeout expired|timeout reached|timeout waiting|\
             timeout while|timeout #*exceeded|exceeded timeout|exceeded*timeout of|reached*timeout$|test timeout$|\
             tests timeout$|due to*timeout$|timeout - async|deadline exceeded|execution expired|maximum execution time|\
             time limit exceeded|did not complete in|did not complete within|did not finish in|did not finish within|\
             not fulfilled within|because no message in|deadlock detected|stack level too deep|stack overflow$|\
             maximum call stack|maximum recursion depth|too much recursion|maximum function nesting|infinite loop",
        ),
        (
            Kind::EdgeCase,
            "segmentation fault|segfault$|sigsegv|sigbus|sigfpe|bus error|floating point exception|access violation|\
             exc_bad_access|null pointer|because*is null|nil pointer|null reference|object reference not set|for nil$|\
             nil can't be coerced|conversion of nil|unexpectedly found nil|member function*on null|\" on null|\
             on value of type null|null given|cannot read propert|of undefined$|of null$|is not an object (evaluating|\
             'nonetype' object|a nil value|null check operator|an undefined value|out of range|out of bounds|\
             outside the bounds|undefined index|undefined offset|undefined array key|key not found|\
             key was not present|contains no elements|empty list$|division by zero|divide by zero|divided by 0|\
             integer overflow|arithmetic overflow|buffer overflow|use-after-free|double free|non-exhaustive patterns in",
        ),
        (
            Kind::Syntax,
            "syntax error|invalid syntax|parse error$|parsing error|failed to parse*json|failed to parse*yaml|failed to parse*toml|failed to parse manifest|failed to parse*file|could not parse|unable to parse|\
             cannot parse|error parsing|error while parsing|non-parseable|ejsonparse|unexpected token|\
             unexpected character|unexpected end of file|unexpected end of input|unexpected eof while|unexpected indent|\
             unterminated |unclosed |missing terminator|missing separator|mapping values are not|while scanning a|\
             while parsing a|did not find expected|could not find expected|invalid yaml|invalid json|not valid json|\
             not well-formed|illegal start of|lexical error|undefined control sequence",
        ),
        (
            Kind::Type,
            "undefined method|undefined local variable|undefined variable|undefined function|undefined property|\
             undefined constant|undefined subroutine|undefined reference to|undefined symbol|undefined name|undefined: |\
             is undefined or private|uninitialized constant|unresolved reference|unresolved external|\
             multiple definition of|duplicate symbol|cannot find symbol|not in scope|not found: value|not found: type|\
             is not a member of|has no member|has no attribute|has no method|no member named|undeclared identifier|\
             was not declared|is not defined|is not a function|is not a constructor|is not callable|is not iterable|\
             can't find variable|could not find function|can't locate object method|requires explicit package name|\
             class '*' not found|class \"*\" not found|cannot import name|is not exported|has no exported member|\
             does not provide an export|wrong number of arguments|too few arguments|too many arguments|\
             not enough arguments|unexpected keyword argument|missing # required|unknown keyword|missing keyword|\
             no implicit conversion|type mismatch|mismatched types|incompatible type|must be of type|\
             must be of the type|must be an instance of|must be compatible with|is not assignable|cannot be cast to|\
             unable to cast|is not a subtype of|couldn't match*type|no method matching|no signature of method|\
             unrecognized selector|unknown property|could not find method|should return*but returns|expects*given",
        ),
        // A check that fits no class.
        (
            Kind::Lint,
            "would reformat|would be reformatted|code style issues|^diff in |not formatted|not properly formatted|\
             incorrectly formatted|incorrectly sorted|formatting violations|format violations|formatting issues|\
             clang-formatted|files were modified by this hook|offense detected|offenses detected|checkstyle violation|\
             checkstyle rule violations|unapproved license|execute goal*checkstyle|execute goal*pmd|execute goal*spotbugs|\
             execute goal*javadoc|failed for task*checkstyle|failed for task*lint|failed for task*spotless|\
             severity vulnerabilit|vulnerabilities found|\
             coverage*threshold|required test coverage|warnings being treated as errors|treated as error",
        ),
    ])
});

static LACKS: LazyLock<Phrases<()>> = LazyLock::new(|| {
    Phrases::new(&[(
        (),
        "not found$|cannot find|can't find|could not find|couldn't find|unable to find|unable to locate|\
         could not be found|does not exist|doesn't exist|no such |is not available|is not set|must be set|\
         cannot access|cannot open|unable to open|could not read|unable to read|failed to read|failed to open",
    )])
});

/// The names of exceptions, without their package and their ending.
static NAMES: LazyLock<Phrases<Kind<'static>>> = LazyLock::new(|| {
    Phrases::new(&[
        (
            MACHINE,
            "^connect$|^unknownhost$|^accessdenied$|^unsatisfiedlink$|^noroutetohost$|^connectionrefused$",
        ),
        (
            EITHER,
            "^filenotfound$|^credentials|^nocredentials$|^nosuchfile$|^directorynotfound$|^io$|^uncheckedio$|^os$|^socket$|^bind$|^ssl|^http$|\
             ^httprequest$|^url$|^connection$|^connectionnot|^condahttp$|^classnotfound$|^noclassdeffound$|^load$|\
             ^dllnotfound$|^modulenotfound$|^packagenotfound$|^packagesnotfound$|^gemnotfound$|^permission$|^auth|\
             ^unauthorizedaccess$|^unsupportedclassversion$|^outofmemory$",
        ),
        (
            Kind::Timeout,
            "^timeout|^testtimedout$|^sockettimeout$|^conditiontimeout$|^stackoverflow$|^systemstack$|^recursion$",
        ),
        (
            Kind::EdgeCase,
            "^nullpointer$|^kotlinnullpointer$|^nullreference$|^argumentnull$|^index|^arrayindex|^stringindex|^bounds$|\
             ^argumentoutofrange$|^outofrange$|^outofbounds$|^range$|^key$|^keynotfound$|^arithmetic$|^zerodivision$|\
             ^dividebyzero$|^divisionbyzero$|^overflow$|^nosuchelement$|^emptystack$|^negativearraysize$|^numberformat$|\
             ^concurrentmodification$|^bufferoverflow$|^bufferunderflow$|^uninitializedpropertyaccess$",
        ),
        (
            Kind::Syntax,
            "^syntax$|^indentation$|^parse$|^parser$|^jsonparse$|^saxparse$|^patternsyntax$|^tokenmissing$|^yaml$",
        ),
        (
            Kind::Type,
            "^type$|^name$|^reference$|^attribute$|^import$|^nomethod$|^method$|^undefvar$|^undefinedfunction$|\
             ^argumentcount$|^classcast$|^invalidcast$|^arraystore$|^nosuchmethod$|^nosuchfield$|^abstractmethod$|\
             ^missingmethod$|^missingproperty$|^incompatibleclasschange$|^illegalformatconversion$|^functionclause$",
        ),
        (Kind::Logic, "^comparison$"),
        (Kind::Assertion, "^assertion|^illegalstate$"),
    ])
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// It says only that something was not so.
    Bare,
    /// It gives what was expected and what came, in words that nothing but a check uses.
    Values,
    /// It does so if a test said it.
    Likely,
}

static CHECKS: LazyLock<Phrases<Check>> = LazyLock::new(|| {
    Phrases::new(&[
        (
            Check::Bare,
            "expected: <true>|expected:<true>|expected: <false>|expected:<false>|expected [true]|expected [false]|\
             expected: true|expected: false|expected: not <null>|expected true|expected false|expected truthy|\
             expected: truthy|expected: falsey|be truthy|be falsy|be falsey|to be true|to be false|should be true|\
             should be false|to not be nil|not to be null|not to be nil|false is true|true is false|is not true|\
             assert.true()|assert.false()|assert.notnull()|xctasserttrue|xctassertfalse|xctassertnotnil|operator: ok|\
             operator: notok|operator: fail|operator: error|tobetruthy|tobefalsy|tobedefined|tobevisible",
        ),
        (
            Check::Values,
            "expected*but was|expected*was not:|expected*but got|expected*but found|expected*but actual|expected*, got|expected*actual:|\
             expected*to equal|expected*to deeply equal|expected*to eq$|^actual:|^actual :|^but was:|^got:|^received:|\
             failed asserting that|did not equal|was not equal to|is not equal to|expect(received)|--- expected|\
             + expected - actual|expected equality of",
        ),
        (
            Check::Likely,
            "^expected|^expecting|: expected|: expecting|expected:|expected*got|expected* to |expected*but|want*got|\
             got*want|got*expected|not equal|should equal|should be equal|should have|to equal|deepequal|strictequal|\
             operator: |mismatch|differ$|differs$|different$|does not match|did not match|doesn't match|do not match|\
             does not contain|did not contain|not found in|!= |== |=== |^left:|wanted but not invoked|with expansion:|\
             evaluated:|assert.equal|xctassertequal|assertequal|but: |snapshot$|condition not satisfied|\
             no match of right hand side|expected but",
        ),
    ])
});

/// What an error's message means: by its words, or else by the exception that it names.
pub fn of_error(message: &str) -> Option<Kind<'_>> {
    let named = || NAMES.find(exception(message)?);
    match of_sentence(message) {
        // A parser or a type checker may quote anything.
        Some(Kind::Missing(_)) if named() == Some(Kind::Syntax) => named(),
        said => said.or_else(named),
    }
}

pub fn of_sentence(message: &str) -> Option<Kind<'_>> {
    from_os_message(message).map(Kind::Missing).or_else(|| SENTENCES.find(message))
}

/// Whether a message says that something is not there. It may be a file or a tool, or only a value.
pub fn is_lack(message: &str) -> bool {
    LACKS.find(message).is_some()
}

/// How a line of a failed check reads. The values that it quotes are not its words.
pub fn check(line: &str) -> Option<Check> {
    CHECKS.find(&unquoted(clip(line, 1000)))
}

/// The exception that a line reports, as `Type` for `a.b.TypeError: ...` or for `... (TypeError)`.
pub fn exception(line: &str) -> Option<&str> {
    const ENDINGS: &[&str] = &["Exception", "Error", "Failure"];
    let mut words = clip(line, 300).split(' ').filter(|word| !word.is_empty()).enumerate().peekable();
    while let Some((index, word)) = words.next() {
        let path = word.trim_end_matches([':', ')', ']', ',']);
        if !ends_any(path, ENDINGS) {
            continue;
        }
        let opens_line =
            index == 0 && words.peek().is_none_or(|(_, next)| *next == "at" || next.starts_with(['(', '[']));
        let is_reported =
            word.ends_with(':') || word.starts_with('(') || opens_line || path.matches('.').count() > 1;
        let mut parts = path.rsplit(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let name = parts.next()?;
        // Ruby's `Timeout::Error` has its meaning in its module.
        let stem =
            ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).filter(|stem| !stem.is_empty());
        if let Some(stem) =
            stem.or_else(|| parts.next().filter(|_| path.contains("::"))).filter(|_| is_reported)
        {
            return Some(stem);
        }
    }
    None
}
