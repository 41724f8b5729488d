% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_logic_regression}
\alias{pb_logic_regression}
\title{Find Boolean combinations of yes/no predictors that predict an outcome}
\description{Find Boolean combinations of yes/no predictors that predict an outcome.

Each combination is a tree, and each predictor in it a leaf. Simulated annealing searches for
the trees with the lowest score, which is LogicReg's. A genotype gives a dominant and a
recessive predictor, and a category gives indicators. A missing genotype counts as the
commonest; rows with any other missing value, or without most genotypes, are left out.}
\usage{pb_logic_regression(X, y, family = "classification", weights = NULL, n_trees = 1,
    max_leaves = 8, penalty = 0.0, iterations = NULL, restarts = NULL, seed = 0, ...,
    covariates = NULL, operators = "both", min_mass = 0, temperature = NULL,
    expressions = NULL, event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python")}
\arguments{\item{X}{(table or vector) The predictors: yes/no columns, genotypes (AA/AG/GG or 0/1/2) and categories. An array's columns are called x1, x2, …}
\item{y}{(character or vector) The outcome: the name of a column of \samp{X}, or its values. Given a name, the other columns are the predictors, but for identifiers; one that gives the outcome away is refused.}
\item{family}{("classification", "linear", "logistic", default "classification") The model. In classification a single tree is itself the prediction.}
\item{weights}{(character or vector, optional) Case weights: the name of a column of \samp{X}, or their values.}
\item{n_trees}{(integer, default 1) The maximum number of trees.}
\item{max_leaves}{(integer, default 8) The maximum number of leaves, in all trees together.}
\item{penalty}{(number, default 0) The cost of each leaf. For a logistic model, 2 resembles AIC.}
\item{iterations}{(integer, optional) The number of models that each restart scores. By default it suits the problem.}
\item{restarts}{(integer, optional) The number of independent searches. By default they go on until enough agree.}
\item{seed}{(integer or NULL, default 0) The seed of all random choices. NULL draws one, which the result records.}
\item{covariates}{(character, vector of character, table or vector, optional) Terms that enter a linear or logistic model beside the trees: names in \samp{X}, or values.}
\item{operators}{("both", "and", "or", default "both") The operators that trees may use. Leaves can always be negated.}
\item{min_mass}{(integer, default 0) A tree must be true in at least this many rows, and false in as many. 0 keeps rare rules.}
\item{temperature}{((number, number), optional) The first and last annealing temperatures, in score units. By default a short run sets them.}
\item{expressions}{(vector of character, optional) Trees to fit without a search, such as "smoker & ~statin". They may be written as in R, "smoker & !statin | rs1 == 'GG'", or as LogicReg prints a tree or a model.}
\item{event}{(character, number or logical, optional) The value of a binary \samp{y} that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.}
\item{n_jobs}{(integer, default -1) The number of threads, or -1 for all cores. It does not change the result.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{LogicFit: The trees, their coefficients and their score.
\item{expressions}{(list of character) The trees, written with \samp{&}, \samp{|} and \samp{~}.}
\item{trees}{(vector of Tree) The trees, over the positions of \samp{columns.predictors}.}
\item{n_leaves}{(integer) The number of leaves in all trees.}
\item{estimates}{(numpy.vector) The values of \samp{coefficients}, without their names.}
\item{score}{(number) LogicReg's score, with the penalty: the weight misclassified, the residual standard deviation or the deviance. Lower is better.}
\item{null_score}{(number) The score of the model without trees.}
\item{separated}{(logical) Whether a logistic model separates the classes, so that some coefficients are infinite in truth and merely large here.}
\item{family}{(character) "classification", "linear" or "logistic".}
\item{settings}{(Settings) The settings of the model and of the search.}
\item{columns}{(Columns) The names of the outcome, the predictors and the covariates, and each column's coding.}
\item{true_in}{(vector of integer) The number of rows in which each tree is true.}
\item{rare}{(vector of logical) For each coefficient, whether its term sets apart fewer than five patients, or names a level that so few have.}
\item{is_shareable}{(logical) Whether those terms are withheld, as for a report.}
\item{searched}{(logical) FALSE if the trees were given as \samp{expressions}.}
\item{iterations}{(integer or NULL) The number of models that the Python search scored.}
\item{refit_gap}{(number) How far R's score, coefficients and predictions lie from Python's for the same trees; 0 on the Python backend.}
\item{coefficients}{The intercept, then the covariates' and the trees' coefficients.}
\item{coding}{For each predictor: its column, that column's kind, and the values for which it holds.}
\item{linear_predictor(X, covariates = NULL)}{Compute the linear predictor, which for a logistic model is the log odds.}
\item{predict(X, covariates = NULL)}{Predict the class (0 or 1), the mean or the risk.}
\item{plot()}{Draw the trees.}}
\note{The scores are those of LogicReg 1.6.6, and lower is better. With K trees L₁ … Lₖ in use, ℓ
leaves, q covariates z, n rows, weights w that are not normalised, the penalty λ and η = β₀ +
γᵀz + ΣβₖLₖ:

\itemize{
\item classification: Σw[L₁ ≠ y] + λℓ;
\item linear: √(Σw(y − η)²/(n − 1 − q − K)) + λℓ/n, by weighted least squares;
\item logistic: −2Σw[y ln π + (1 − y) ln(1 − π)] + λℓ, with π = 1/(1 + exp(−η)), by weighted maximum
  likelihood.

}

**Predictors.** Yes/no columns are 0/1, TRUE/FALSE or yes/no.

\itemize{
\item Two alleles (\samp{AG}, \samp{G/A}, \samp{A G}, \samp{AB}, \samp{Aa}, \samp{I/D}) give \samp{rs1_G_dominant}, for one or two
  copies of the minor allele, here G, and \samp{rs1_G_recessive}, for two.
\item Counts 0/1/2, or a VCF file's \samp{0/1}, give \samp{rs1_dominant} and \samp{rs1_recessive}, of the allele
  that is counted. Any column of 0, 1 and 2 is read so, unless \samp{levels} names it. Beside such
  columns, so is one of 0 and 1 with a like name (\samp{rs7} beside \samp{rs1}).
\item Text with up to 30 levels, up to ten codes in a row from 0 or 1, or any column in \samp{levels}
  gives an indicator of each level, such as \samp{site=York}; of two levels, only the second.

}

A missing genotype (blank, \samp{--}, \samp{NN}, \samp{00}, \samp{./.}, \samp{NoCall}) counts as the commonest one in the
data of the fit. This ignores the outcome and neighbouring SNPs, so a column that lacks over 10\%
gets a warning. \samp{predict} does the same, matches columns by name, and needs only those that the
model uses. It refuses an unknown allele or level, and gives NaN where another value is missing,
or most genotypes are.

**Expressions** read \samp{&}, \samp{|} and \samp{~}; R's \samp{!}, \samp{&&} and \samp{||}; and LogicReg's \samp{and}, \samp{or} and
\samp{not}. A whole model as LogicReg prints it, \samp{-0.28 +2.65 * (X4 and (not X5))}, is fitted anew. A
genotype or category can be compared: \samp{rs1 == "AG"}, \samp{rs2 >= 1}, \samp{site \%in\% c("York", "Hull")}.
logicFS's \samp{rs1_1} and \samp{rs1_2} mean dominant and recessive. A name that is not one plain word
stands in backticks, with any backtick in it doubled. A rule that never or always holds is
\samp{False} or \samp{True}.

**The search** in Python accepts a move that worsens the score by Δ with probability exp(−Δ/T),
and T falls geometrically. To the six moves of Ruczinski et al. (alternate a leaf or an
operator, split or delete a leaf, grow or prune a branch) it adds others: it moves and negates
branches, passes leaves between trees, and grows whole branches along the residuals, which finds
\samp{a & b & c} when each part alone does harm. A new leaf is the best of several candidates, each
of which counts as an iteration. The last twentieth of the iterations accepts only improvements.
Of equal models the shorter wins.

Automatic restarts come in ever longer rounds of eight. They stop when 12 of them, and half of
all, end on the best score. Otherwise they go on for an amount of work that grows with the rows
and predictors, and the best few models are then annealed again at low temperatures. Given
\samp{iterations} alone, a cheap search is run up to 16 times. Logistic models are fitted on the
cells that the covariates and the other trees make. With over eight cells a weighted least
squares approximation is searched first and, with up to 5,000, the deviance after it. The score
that is returned is always exact.}
\references{Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
Graphical Statistics 12:475-511.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
