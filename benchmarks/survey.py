"""Every public function, small and large, on shapes that no goal names. None should trail R."""

import goals
import peers
from harness import Case
from problems import csv_file, mixed, neighbours, regression

import rlike as r

RICH = "y ~ f * x1 + g + poly(x2, 3) + ns(x3, 4) + log(abs(x4))"


def both_sizes(name, problems, call, r_code, **more):
    """`problems` maps a description of each size to its data."""
    return [Case(f"{name} {size}", data, call, r_code, **more) for size, data in problems.items()]


def shapes(make, *sizes, **options):
    return {" x ".join(f"{n:,}" for n in size): make(*size, **options) for size in sizes}


COUNTS = {"100": lambda: {"n": 100}, "1,000,000": lambda: {"n": 1_000_000}}
MIXED = shapes(mixed, [300], [150_000])
TABLES = shapes(regression, (120, 6), (80_000, 30))
BINARY = shapes(regression, (150, 6), (60_000, 25), family="binomial")
SEARCHES = shapes(regression, (150, 12), (30_000, 28))
PATHS = shapes(regression, (150, 15), (20_000, 150), (300, 1500))
POINTS = shapes(neighbours, (150, 4), (8000, 6))

LM = (lambda d: r.lm("y ~ .", d.d), "lm(y ~ ., d)")
GLM = (lambda d: r.glm("y ~ .", "binomial", d.d), "glm(y ~ ., binomial, d)")
SEARCH = (lambda d: r.regsubsets("y ~ .", d.d), "regsubsets(y ~ ., d)")
PATH = (lambda d: r.glmnet(d.x, d.y), "glmnet(x, y)")
LOGISTIC_PATH = (lambda d: r.glmnet(d.x, d.y, "binomial"), 'glmnet(x, y, "binomial")')

R_FOLDS = "f <- sample(rep(1:10, length = nrow(x)))"
R_SUBSET_FOLDS = f"""{R_FOLDS}
for (i in 1:10) {{
  m <- regsubsets(y ~ ., d[f != i, ]); held <- model.matrix(y ~ ., d[f == i, ])
  for (b in coef(m, 1:8)) mean((y[f == i] - held[, names(b)] %*% b)^2)
}}"""
R_KNN_FOLDS = f"""{R_FOLDS}
for (i in 1:10) for (k in 1:5)
  mean(class::knn(x[f != i, ], x[f == i, ], cl[f != i], k) == cl[f == i])
"""

# fmt: off
CASES = [
    *both_sizes("runif", COUNTS, lambda d: r.runif(d.n), "runif(n)"),
    *both_sizes("rnorm", COUNTS, lambda d: r.rnorm(d.n, 1, 2), "rnorm(n, 1, 2)"),
    *both_sizes("rexp", COUNTS, lambda d: r.rexp(d.n), "rexp(n)"),
    *both_sizes("rbinom", COUNTS, lambda d: r.rbinom(d.n, 200, 0.3), "rbinom(n, 200, 0.3)"),
    *both_sizes("rpois", COUNTS, lambda d: r.rpois(d.n, 25), "rpois(n, 25)"),
    *both_sizes("sample", COUNTS, lambda d: r.sample(d.n, d.n // 2), "sample(n, n / 2)"),
    *both_sizes("sample_split", BINARY, lambda d: r.sample_split(d.y), "caTools::sample.split(y)"),
    *both_sizes("rows", TABLES, lambda d: r.rows(d.d, -1), "d[-1, ]"),
    *both_sizes("matrix", TABLES, lambda d: r.matrix(d.y, 10), "matrix(y, 10)"),
    *both_sizes("scale", TABLES, lambda d: r.scale(d.x), "scale(x)"),
    *both_sizes("factor", BINARY, lambda d: r.factor(d.y), "factor(y)"),
    *both_sizes("read_csv", shapes(csv_file, [300], [150_000]),
                lambda d: r.read_csv(d.path), "read.csv(path)"),
    *both_sizes("read_table", shapes(csv_file, [300], [150_000]),
                lambda d: r.read_table(d.path, header=True, sep=","),
                'read.table(path, TRUE, ",")'),
    *both_sizes("model_matrix, factors and bases", MIXED,
                lambda d: r.model_matrix(RICH, d.d), f"model.matrix({RICH}, d)"),
    *both_sizes("lm, factors and bases", MIXED, lambda d: r.lm(RICH, d.d).coefficients,
                f"lm({RICH}, d)"),
    *both_sizes("lm, formula", TABLES, lambda d: LM[0](d).coefficients, LM[1]),
    *both_sizes("lm, matrix", TABLES, lambda d: r.lm(d.x, d.y).coefficients, "lm(y ~ x)"),
    *both_sizes("summary(lm)", TABLES,
                lambda d: r.summary(LM[0](d)).coefficients, f"summary({LM[1]})"),
    *both_sizes("predict(lm)", TABLES, lambda d: r.predict(d.fit, d.d, interval="prediction"),
                'predict(fit, d, interval = "prediction")', fit=LM),
    *both_sizes("confint(lm)", TABLES, lambda d: r.confint(d.fit), "confint(fit)", fit=LM),
    *both_sizes("anova(lm)", TABLES, lambda d: r.anova(d.fit), "anova(fit)", fit=LM),
    *both_sizes("update(lm)", TABLES,
                lambda d: r.update(d.fit, ". ~ . - x1").coefficients,
                "update(fit, . ~ . - x1)", fit=LM),
    *both_sizes("drop1(lm)", TABLES, lambda d: r.drop1(d.fit), "drop1(fit)", fit=LM),
    *both_sizes("add1(lm)", TABLES, lambda d: r.add1(d.fit, "~ . + x1:x2 + I(x3^2)"),
                "add1(fit, ~ . + x1:x2 + I(x3^2))", fit=LM),
    *both_sizes("step(lm)", shapes(regression, (120, 6), (20_000, 18), effects=3),
                lambda d: r.step(d.fit, trace=0), "step(fit, trace = 0)", fit=LM),
    *both_sizes("summary(glm)", BINARY, lambda d: r.summary(GLM[0](d)).coefficients,
                f"summary({GLM[1]})", peers={"statsmodels": peers.logistic}),
    *both_sizes("step(glm)", shapes(regression, (150, 6), (3000, 12), family="binomial", effects=3),
                lambda d: r.step(d.fit, trace=0), "step(fit, trace = 0)", fit=GLM),
    goals.knn(150, 4, k=3),
    goals.knn(30_000, 5, k=1),
    goals.knn(30_000, 5, k=100),
    goals.knn(10_000, 5, k=500),
    goals.knn(30_000, 8),
    goals.knn(15_000, 12, k=1),
    goals.knn(15_000, 20, k=50),
    goals.knn(10_000, 20, k=500),
    goals.knn(5000, 300, k=5),
    goals.knn(50_000, 10, test_rows=1),
    *both_sizes("knn, formula", POINTS,
                lambda d: r.knn("cl ~ .", d.d, d.new, 5), "class::knn(d[names(new)], new, cl, 5)"),
    *both_sizes("knn1", POINTS, lambda d: r.knn1(d.x, d.test, d.cl), "knn1(x, test, cl)"),
    *both_sizes("knn_cv", POINTS, lambda d: r.knn_cv(d.x, d.cl, 5), "class::knn.cv(x, cl, 5)"),
    *both_sizes("knn_reg", POINTS,
                lambda d: r.knn_reg(d.x, d.test, d.y, 5), "FNN::knn.reg(x, test, y, 5)"),
    *both_sizes("tune_knn", POINTS, lambda d: r.tune_knn(d.x, d.cl, k=range(1, 6)), R_KNN_FOLDS),
    *both_sizes("rdist", POINTS, lambda d: r.rdist(d.x, d.test), "fields::rdist(x, test)"),
    *both_sizes("make_grid", POINTS, lambda d: r.make_grid(d.x[:, :2]),
                "do.call(expand.grid, lapply(1:2, function(j) "
                "seq(min(x[, j]), max(x[, j]), length = 200)))"),
    *both_sizes("regsubsets, matrix", SEARCHES,
                lambda d: r.summary(r.regsubsets(d.x, d.y)).bic, "summary(regsubsets(x, y))"),
    goals.regsubsets(150, 12, 8),
    goals.regsubsets(800, 120, 30, method="backward"),
    goals.regsubsets(800, 120, 30, method="seqrep"),
    *both_sizes("coef(regsubsets)", SEARCHES,
                lambda d: r.coef(d.fit, 5), "coef(fit, 5)", fit=SEARCH),
    *both_sizes("predict(regsubsets)", SEARCHES, lambda d: r.predict(d.fit, d.d, 5),
                "b <- coef(fit, 5); model.matrix(y ~ ., d)[, names(b)] %*% b", fit=SEARCH),
    *both_sizes("refit", SEARCHES, lambda d: r.refit(d.fit, 5).coefficients,
                'lm(reformulate(names(coef(fit, 5))[-1], "y"), d)', fit=SEARCH),
    *both_sizes("cv_regsubsets", SEARCHES, lambda d: r.cv_regsubsets("y ~ .", d.d), R_SUBSET_FOLDS),
    *both_sizes("leaps", SEARCHES, lambda d: r.leaps(d.x, d.y), "leaps(x, y)"),
    *both_sizes("glmnet", PATHS, *PATH),
    *both_sizes("glmnet, formula", PATHS,
                lambda d: r.glmnet("y ~ .", d.d), "glmnet(model.matrix(y ~ ., d)[, -1], y)"),
    *both_sizes("glmnet, ridge", PATHS,
                lambda d: r.glmnet(d.x, d.y, alpha=0), "glmnet(x, y, alpha = 0)"),
    *both_sizes("glmnet, binomial", BINARY, *LOGISTIC_PATH),
    *both_sizes("coef(glmnet)", PATHS, lambda d: r.coef(d.fit, s=0.1), "coef(fit, 0.1)", fit=PATH),
    *both_sizes("predict(glmnet)", PATHS,
                lambda d: r.predict(d.fit, d.x), "predict(fit, x)", fit=PATH),
    *both_sizes("assess_glmnet", BINARY, lambda d: r.assess_glmnet(d.fit, d.x, d.y, s=0.01),
                "assess.glmnet(fit, x, y, s = 0.01)", fit=LOGISTIC_PATH),
    *both_sizes("confusion_glmnet", BINARY, lambda d: r.confusion_glmnet(d.fit, d.x, d.y, s=0.01),
                "confusion.glmnet(fit, x, y, s = 0.01)", fit=LOGISTIC_PATH),
    *both_sizes("roc_glmnet", BINARY, lambda d: r.roc_glmnet(d.fit, d.x, d.y, s=0.01),
                "roc.glmnet(fit, x, y, s = 0.01)", fit=LOGISTIC_PATH),
    *both_sizes("Cindex", shapes(regression, (150, 2), (60_000, 2), family="cox"),
                lambda d: r.Cindex(d.x[:, 0], d.y), "Cindex(x[, 1], Surv(y[, 1], y[, 2]))"),
    *both_sizes("cv_glmnet, formula, elastic net", PATHS,
                lambda d: r.cv_glmnet("y ~ .", d.d, alpha=0.5),
                "cv.glmnet(model.matrix(y ~ ., d)[, -1], y, alpha = 0.5)"),
    goals.cv_glmnet("gaussian", 3000, 700),
    goals.cv_glmnet("binomial", 300, 12),
    goals.cv_glmnet("binomial", 4000, 1000, filled=0.02),
    goals.cv_glmnet("poisson", 250, 1200),
    goals.cv_glmnet("multinomial", 200, 800),
    goals.cv_glmnet("mgaussian", 1500, 60),
    goals.cv_glmnet("cox", 400, 30),
]
# fmt: on
