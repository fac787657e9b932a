#pragma once

// Every setting, declared once. From a line here follow its field in `Settings` and in `Grid`, its
// flag, its key in JSON, its axis in a comparison, and its part in a checkpoint's identity, a
// result's key and a model's file.
//
// A line has the type, the name, the `Part`, the range from settings/values.hpp, the place in the
// recipe `r` from settings/places.hpp, and the help. `data` says what kind of data it is for.
// Settings are applied in this order, and designated initialisers must follow it.

// clang-format off
#define TROUPE_SETTINGS(X)                                                                          \
  X(std::string, target, data, any, of_job(data.table, "to arrays, whose `labels` are a file"),     \
    "A table's column to predict, by name or by number from 1; or several, as A,B")                 \
  X(Task, task, data, any, of_job(),                                                                \
    "By default it follows from the targets")                                                       \
  X(std::string, weight, data, any, of_job(data.table, "to arrays"),                                \
    "A table's column of row weights")                                                              \
  X(double, holdout, data, below_one, of_job(),                                                     \
    "The fraction of the rows to keep out of training, and to score")                               \
  X(Words, class_weights, data, any, of_job(data.classes, "to regression"),                         \
    "balanced, or LABEL=WEIGHT,...")                                                                \
  X(Words, ignore, data, any, of_job(data.table, "without a table's `target`"),                     \
    "A table's columns to leave out")                                                               \
  X(std::string, split_by, data, any, of_job(),                                                     \
    "A column of subjects to keep whole, or of times to hold out the latest; or none")              \
  X(RecipeName, recipe, network, any, of_job(),                                                     \
    "Supplies all defaults")                                                                        \
  X(Index, bins, data, up_to_1024, at(r.bins).when(data.table, "to arrays"),                        \
    "The most ramps for each of a table's numbers; 0 standardises it")                              \
  X(bool, calendar, data, any, at(r.calendar).when(data.table, "to arrays"),                        \
    "A date gives its hour, weekday and season, beside its trend")                                  \
  X(Index, rare, data, from_zero, at(r.rare).when(data.table, "to arrays"),                         \
    "Among more than 16 categories, those in fewer rows than this count as unseen")                 \
  X(bool, standardise, data, any, at(r.standardise).when(data.array, "to a table"),                 \
    "Standardises an array's columns")                                                              \
  X(bool, standardise_image, data, any, at(r.standardise_image).when(data.images, flat),            \
    "Standardises each image")                                                                      \
  X(Index, shift, data, from_zero, at(r.augment.shift).when(data.images, flat),                     \
    "Crops images at random, moved by up to this many pixels")                                      \
  X(bool, flip, data, any, at(r.augment.flip).when(data.images, flat),                              \
    "Mirrors half of the images in training")                                                       \
  X(Method, method, network, any, MethodOf{{r}},                                                    \
    "How members are combined")                                                                     \
  X(Index, members, network, size, at(r.members),                                                   \
    "Networks in the ensemble")                                                                     \
  X(double, keep, network, fraction, in_kwta(r, &Kwta::keep, data),                                 \
    "kwta: the fraction of logits that win")                                                        \
  X(int, delay, network, from_zero, in_kwta(r, &Kwta::delay, data),                                 \
    "kwta: epochs before the competition begins")                                                   \
  X(double, balance, network, from_zero, balance_of(r),                                             \
    "moe: the weight of the loss that shares rows among the experts")                               \
  X(Sizes, hidden, network, size, HiddenOf{{r}},                                                    \
    "Widths of the hidden layers")                                                                  \
  X(double, cnn, network, positive, cnn_of(r, data),                                                \
    "Convolutions instead, of this width; 1 is the paper's")                                        \
  X(Bagging, bagging, network, any, BaggingOf{{r}},                                                 \
    "Trains each hidden node as a group")                                                           \
  X(float, dropout, network, below_one, at(r.dropout),                                              \
    "The rate of dropout after each hidden layer")                                                  \
  X(double, width, network, positive, WidthOf{{r}},                                                 \
    "Of every hidden layer, or of the convolutions")                                                \
  X(int, group, network, size, group_of(r),                                                         \
    "Bagging: nodes in a group")                                                                    \
  X(int, average_every, network, size, interval_of(r),                                              \
    "Bagging: epochs between averagings")                                                           \
  X(double, node_keep, network, fraction, node_keep_of(r),                                          \
    "Bagging: the chance that a node takes part")                                                   \
  X(float, input_dropout, network, below_one, at(r.input_dropout),                                  \
    "The rate of dropout before the first layer")                                                   \
  X(OptimizerName, optimizer, learning, any, OptimizerOf{{r}},                                      \
    "The rule that updates the weights")                                                            \
  X(float, rate, learning, positive, at(rate_of(r)),                                                \
    "The learning rate that the schedule scales")                                                   \
  X(float, momentum, learning, below_one, in(r.optimizer, &Sgd::momentum, "to `optimizer` adam"),   \
    "sgd: the share of its velocity that a weight keeps")                                           \
  X(float, beta1, learning, below_one, in(r.optimizer, &Adam::beta1, for_adam),                     \
    "adam: the decay of the gradient's mean")                                                       \
  X(float, beta2, learning, below_one, in(r.optimizer, &Adam::beta2, for_adam),                     \
    "adam: the decay of its mean square")                                                           \
  X(float, epsilon, learning, positive, in(r.optimizer, &Adam::epsilon, for_adam),                  \
    "adam: what is added to the root of that")                                                      \
  X(float, weight_decay, learning, from_zero, at(weight_decay_of(r)),                               \
    "Pulls the weights towards 0")                                                                  \
  X(bool, decoupled, learning, any, in(r.optimizer, &Adam::decoupled, for_adam),                    \
    "adam: decays the weights apart from the gradient, as AdamW does")                              \
  X(int, epochs, run, size, at(r.options.epochs),                                                   \
    "Passes over the training rows")                                                                \
  X(Index, batch, run, size, at(r.options.batch),                                                   \
    "Rows in a step")                                                                               \
  X(std::uint64_t, seed, run, any, at(r.options.seed),                                              \
    "The same seed gives the same model")                                                           \
  X(double, validation, run, below_one, at(r.options.validation),                                   \
    "The fraction of the rows held out to choose an epoch")                                         \
  X(bool, oversample, run, any, at(r.options.oversample).when(data.classes, "to regression"),       \
    "Repeats training rows of the smaller classes")                                                 \
  X(Schedule, schedule, run, any, at(r.options.schedule),                                           \
    "constant, plateau, linear, or phases:F:F")                                                     \
  X(int, patience, run, size, at(r.options.patience),                                               \
    "Stops after this many epochs without a new best")                                              \
  X(Initialization, initialization, run, any, at(r.options.initialization),                         \
    "How dense layers start")                                                                       \
  X(float, clip, run, positive, at(r.options.clip),                                                 \
    "Limits the norm of the whole gradient")                                                        \
  X(float, label_smoothing, run, below_one,                                                         \
    at(r.options.label_smoothing).when(data.classes, "to regression"),                              \
    "The share of a label's probability that is spread over all classes")                           \
  X(Loss, loss, run, any, at(r.options.loss),                                                       \
    "cross-entropy, squared, absolute, huber[:F], poisson, logarithmic or quantile:F")              \
  X(Best, best, run, any, BestOf{{r}},                                                              \
    "What chooses the epoch that is kept")                                                          \
  X(double, refit, learning, from_zero, at(r.refit),                                                \
    "Trains again on all rows, for this many times the best epoch; 0 does not")                     \
  X(Precision, precision, run, any, at(r.options.precision),                                        \
    "Of the factors of products and convolutions, in training")
// clang-format on
