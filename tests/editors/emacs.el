;;; An author's steps in Emacs, after the documented set-up.  -*- lexical-binding: t -*-

(defvar patience (string-to-number (getenv "PATIENCE")))

(defun wait-for (what condition)
  (let ((deadline (+ (float-time) patience)))
    (while (not (funcall condition))
      (when (> (float-time) deadline) (error "Gave up waiting for %s" what))
      (accept-process-output nil 0.05))))

(defun problems ()
  (flymake-start)
  (mapcar #'flymake-diagnostic-text (flymake-diagnostics)))

(find-file "skills/shout/cskill.md")
(let ((eglot-sync-connect t) (eglot-connect-timeout patience))
  (apply #'eglot (eglot--guess-contact)))
(wait-for "a diagnostic" #'problems)
(princ (format "%s\n" (problems)))

;; Stands in for the author's choice in the minibuffer.
(advice-add 'completing-read :override (lambda (&rest _) "Generate from specs"))
(setq last-nonmenu-event ?\r)
(call-interactively #'eglot-code-actions)
(wait-for "the diagnostic to clear" (lambda () (not (problems))))

(find-file "skills/shout/src/index.mjs")
(cskill-run "from emacs")
(wait-for "the result"
          (lambda () (with-current-buffer "*Messages*" (string-search "FROM EMACS!" (buffer-string)))))
(eglot-shutdown (eglot-current-server))
